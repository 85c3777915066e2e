#pragma once

#include <complex>
#include <optional>
#include <vector>

#include "core/base/types.hpp"

namespace recko {

using Complex = std::complex<double>;

/// Real or complex numbers in double precision. Real ones drop the imaginary part that they are
/// given.
struct Numbers {
  int parts = 1;  ///< 2 for complex numbers.
  std::vector<double> data{};

  Numbers() = default;
  Numbers(int parts_of_each, Index count) : parts(parts_of_each), data(parts * count) {}
  Numbers(int parts_of_each, std::vector<double> all)
      : parts(parts_of_each), data(std::move(all)) {}

  Index size() const { return std::ssize(data) / parts; }
  Complex operator[](Index i) const {
    return parts == 2 ? Complex(data[2 * i], data[2 * i + 1]) : data[i];
  }
  void set(Index i, Complex value) {
    data[parts * i] = value.real();
    if (parts == 2) data[2 * i + 1] = value.imag();
  }
  void push(Complex value) {
    data.push_back(value.real());
    if (parts == 2) data.push_back(value.imag());
  }
  void make_complex();
};

/// Compressed rows on the host, with columns in increasing order unless noted.
struct SparseMatrix {
  Index columns = 0;
  std::vector<Index> starts{0};
  std::vector<std::int32_t> indices;
  Numbers values;

  SparseMatrix() = default;
  SparseMatrix(Index column_count, int parts) : columns(column_count), values(parts, 0) {}

  Index rows() const { return std::ssize(starts) - 1; }
  Index entries() const { return std::ssize(indices); }
  int parts() const { return values.parts; }
  double bytes() const { return static_cast<double>(8 * rows() + (4 + 8 * parts()) * entries()); }

  /// Rows are built one after another.
  void add(Index column, Complex value) {
    indices.push_back(static_cast<std::int32_t>(column));
    values.push(value);
  }
  void end_row() { starts.push_back(entries()); }

  /// The place of an entry, or -1.
  Index find(Index row, Index column) const;
  Complex at(Index row, Index column) const;

  /// Calls visit(row, column, value).
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index row = 0; row < rows(); ++row) {
      for (Index e = starts[row]; e < starts[row + 1]; ++e)
        visit(row, Index{indices[e]}, values[e]);
    }
  }
};

/// Sorts each row, and adds up the entries that share a place.
void tidy_rows(SparseMatrix& matrix);

/// Entries in any order. Those that share a place are added.
class Triplets {
 public:
  Triplets(Index rows, Index columns, int parts) : rows_(rows), entries_(columns, parts) {}

  void add(Index row, Index column, Complex value) {
    row_of_.push_back(static_cast<std::int32_t>(row));
    entries_.add(column, value);
  }
  SparseMatrix assemble() const;

 private:
  Index rows_;
  std::vector<std::int32_t> row_of_;
  SparseMatrix entries_;
};

SparseMatrix transposed(const SparseMatrix& matrix);
SparseMatrix diagonal_matrix(const Numbers& diagonal);

/// diag(left) A diag(right), where an empty list stands for ones.
SparseMatrix scaled(SparseMatrix matrix, const std::vector<Complex>& left,
                    const std::vector<Complex>& right);

struct MatrixFacts {
  Index non_zeros = 0;
  double frobenius_norm = 0;  ///< The norms and sums are of the finite entries.
  Complex sum;
  bool symmetric = false;  ///< These three hold exactly, not to rounding.
  bool hermitian = false;
  bool skew = false;
  bool positive_diagonal = false;
  std::optional<std::pair<Index, Index>> first_not_finite;
};
MatrixFacts facts_of(const SparseMatrix& matrix);

}  // namespace recko
