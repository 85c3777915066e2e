#pragma once

#include "io/pet/common/format.hpp"

namespace recko::io {

/// SciPy's CSR arrays, in a group. Like every writer, this needs a source with exact sizes.
Matrix read_hdf5_matrix(const Path& path, const std::string& group);
void write_hdf5_matrix(Hdf5File& file, const std::string& group, const Matrix& matrix);

}  // namespace recko::io
