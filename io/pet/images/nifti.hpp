#pragma once

// NIfTI images in one file, compressed or not. The affine gives recko's own coordinates, in mm.

#include "io/files/file.hpp"
#include "io/pet/common/contents.hpp"

namespace recko::io {

bool is_nifti(const Path& path);

/// Whether a NIfTI file is placed only in a space such as MNI's, and not in a scanner's.
bool is_in_standard_space(const Path& path);

/// NIfTI-1 or 2. The axes may be in any order and direction, but not oblique.
Image read_nifti(const Path& path);

/// NIfTI-1, with frames as a fourth axis.
void write_nifti(const Path& path, const Image& image, bool compressed);

}  // namespace recko::io
