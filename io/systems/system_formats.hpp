#pragma once

// The readers and writers behind io/systems/systems.hpp.

#include <utility>

#include "io/hdf5/hdf5.hpp"
#include "io/systems/builder.hpp"

namespace recko::io {

/// Writes the text field(i) for each i in [0, count), in order.
template <class Field>
void write_fields(OutputFile& file, Index count, Index per_line, const Field& field) {
  std::string text;
  for (Index i = 1; i <= count; ++i) {
    text += field(i - 1);
    if (i % per_line == 0 || i == count) text += '\n';
    if (text.size() > 1000000 || i == count) file.write(std::exchange(text, ""));
  }
}

MatrixHeader market_header(const Path& path);
SparseMatrix read_market(const Path& path);
void write_market(const Path& path, const SparseMatrix& matrix);

struct BoeingFile {
  SparseMatrix matrix;
  SparseMatrix right_sides{};  ///< A row for each, if it has any.
};
bool is_boeing(const InputFile& file);
BoeingFile read_boeing(const Path& path);
void write_boeing(const Path& path, const SparseMatrix& matrix);

/// Fails unless every variable of a level 5 MAT file has the data that its sizes call for. matio
/// believes them: it allocates first, and takes a file that ends early for a whole one.
void check_mat_sizes(const InputFile& file);

/// Without a name in the location: the variable or field that has one of the `usual` names, or
/// else the only sparse one, or the only one.
SparseMatrix read_mat(const Location& location, const std::vector<std::string>& usual);
void write_mat(const Path& path, const SparseMatrix& matrix);

/// A group with SciPy's CSR or CSC arrays, or a dataset `[row][column]`.
MatrixHeader hdf5_header(const Hdf5File& file, const std::string& object);
SparseMatrix read_hdf5_sparse(const Hdf5File& file, const std::string& object);
void write_hdf5_sparse(Hdf5File& file, const std::string& group, const SparseMatrix& matrix);

}  // namespace recko::io
