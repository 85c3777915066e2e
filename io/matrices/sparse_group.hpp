#pragma once

// What a group of HDF5 with SciPy's three arrays says about them.

#include "io/hdf5/hdf5.hpp"

namespace recko::io {

/// The label of its format in lower case, such as "csr" or "csc_matrix"; empty if it has none.
std::string sparse_label(const Hdf5File& file, const std::string& group);

/// Its rows and columns.
Dimensions sparse_shape(const Hdf5File& file, const std::string& group);

}  // namespace recko::io
