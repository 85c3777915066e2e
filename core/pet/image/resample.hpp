#pragma once

#include <span>
#include <vector>

#include "core/base/grid.hpp"

namespace recko::pet {

/// The mean of an image within each voxel of another grid. Beyond its own grid an image is 0.
std::vector<float> resampled(const Grid& from, std::span<const float> values, const Grid& to);

/// A box in voxels of about this size.
Grid grid_over(const Point& low_mm, const Point& high_mm, double voxel_mm);
Grid grid_over(const Grid& grid, double voxel_mm);

}  // namespace recko::pet
