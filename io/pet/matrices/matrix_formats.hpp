#pragma once

// The readers and writers of matrices. Writers need a source with exact sizes.

#include "io/hdf5/hdf5.hpp"
#include "io/pet/common/contents.hpp"

namespace recko::io {

Matrix read_csr4(const Path& path);
void write_csr4(const Path& path, const Matrix& matrix);

/// Real, integer and pattern matrices, in coordinate or array form, general or symmetric.
Matrix read_matrix_market(const Path& path);
void write_matrix_market(const Path& path, const Matrix& matrix);

/// SciPy's CSR arrays, in a group.
Matrix read_hdf5_matrix(const Path& path, const std::string& group);
void write_hdf5_matrix(Hdf5File& file, const std::string& group, const Matrix& matrix);

}  // namespace recko::io
