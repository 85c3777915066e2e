#pragma once

// Measurements on a plain image.

#include <optional>
#include <span>
#include <vector>

#include "core/base/grid.hpp"

namespace recko::pet {

/// The voxels whose centres lie in a sphere, or with a length, in a cylinder along z.
std::vector<Index> voxels_within(const Grid& grid, const Point& centre_mm, double radius_mm,
                                 std::optional<double> length_mm);

struct RegionValues {
  double mean;
  double deviation;  ///< The root of the mean square distance from the mean.
};
RegionValues measure_region(std::span<const float> image, std::span<const Index> voxels);

/// From the three profiles through a region's hottest voxel. As in NEMA NU 4, the peak is that of a
/// parabola through three voxels, and half of it is found by linear interpolation.
struct Peak {
  Point position_mm;
  Point fwhm_mm;  ///< NaN where a profile does not fall to half on both sides.
};
Peak measure_peak(const Grid& grid, std::span<const float> image, std::span<const Index> voxels);

/// |image - truth| / |truth|, in the L2 norm.
double relative_error(std::span<const float> image, std::span<const float> truth);

}  // namespace recko::pet
