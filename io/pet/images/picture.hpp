#pragma once

#include <span>
#include <string>

#include "core/base/grid.hpp"

namespace recko::io {

/// A PNG of three orthogonal slices, to scale, and a colour bar. The slices pass through the voxel
/// row, column and plane that hold most activity near the image's centre of mass.
struct Slices {
  std::string png;
  Point through_mm;
  double white;  ///< The value at the top of the colour bar.
};
Slices draw_slices(const Grid& grid, std::span<const float> image);

}  // namespace recko::io
