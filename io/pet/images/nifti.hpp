#pragma once

// NIfTI images in one file, compressed or not. The affine gives recko's own coordinates, in mm.

#include "io/pet/common/format.hpp"

namespace recko::io {

/// NIfTI-1, with frames as a fourth axis. The ending .gz compresses it. A sidecar goes
/// beside it.
void write_nifti(Outputs& outputs, const Location& to, const Image& image);

}  // namespace recko::io
