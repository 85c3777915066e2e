#pragma once

#include "core/base/grid.hpp"
#include "io/file.hpp"

namespace recko::io {

/// A PNG of three orthogonal slices, to scale, and a colour bar. The slices pass through the voxel
/// row, column and plane that hold most activity near the image's centre of mass.
void write_slices_png(const Path& path, const Grid& grid, std::span<const float> image);

}  // namespace recko::io
