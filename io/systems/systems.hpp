#pragma once

// Real and complex matrices in double precision, in whichever format a file has.

#include "core/solvers/sparse_matrix.hpp"
#include "io/hdf5/hdf5.hpp"

namespace recko::io {

enum class SystemFormat { hdf5, market, boeing, mat };

inline constexpr std::array system_format_names{"HDF5", "Matrix Market",
                                                "Rutherford-Boeing or Harwell-Boeing", "MATLAB"};

/// By its content.
std::optional<SystemFormat> system_format_of(const Path& path);

/// By its ending.
std::optional<SystemFormat> system_format_named(const Path& path);

/// The same, but fails and names the endings.
SystemFormat system_format_to_write(const Path& path);

/// Whether the file is not for these readers: it holds no matrix, or one that PET's readers take
/// and these would spoil or could not hold.
bool is_for_streaming(const Location& location);

SparseMatrix read_sparse(const Location& location);

/// A row for each right-hand side. Fails unless they have this length.
SparseMatrix read_right_sides(const Location& location, Index length);

void write_sparse(Outputs& outputs, const Location& location, const SparseMatrix& matrix);

/// Vectors that stand one after another, as the columns of a Matrix Market array.
void write_market_columns(const Path& path, Index length, const Numbers& vectors);

Numbers read_hdf5_numbers(const Hdf5File& file, const std::string& dataset);
void write_hdf5_numbers(Hdf5File& file, const std::string& dataset, const Numbers& values,
                        const Dimensions& dimensions);

}  // namespace recko::io
