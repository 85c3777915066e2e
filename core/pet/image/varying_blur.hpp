#pragma once

#include <span>

#include "core/base/grid.hpp"
#include "core/device/array.hpp"

namespace recko::pet {

/// The FWHM of a point's image at one distance from the scanner's axis.
struct ResolutionAt {
  double radius_mm;
  Point fwhm_mm;  ///< Radial, tangential and axial.
};

/// Spreads each voxel of a plain image by a Gaussian that depends on its place, first along z and
/// then across. Each is sampled at the voxels, cut at 3.5 standard deviations and normalised.
class VaryingBlur {
 public:
  /// The table is in order of radius. It is interpolated linearly, and constant beyond its ends.
  VaryingBlur(const Grid& grid, std::span<const ResolutionAt> table, Place place);

  /// Its memory, in images.
  static double images_needed(const Grid& grid, std::span<const ResolutionAt> table);

  void apply(std::span<float> image, bool adjoint) const;

 private:
  struct Stage {
    Array<std::array<int, 3>> offsets;
    Array<float> taps;  // [offset][y][x] of the voxel that is spread.
  };

  void spread(const Stage& stage, bool adjoint, const float* from, float* to) const;

  Shape shape_;
  Place place_;
  Stage along_;
  Stage across_;
  Array<float> scratch_;
};

}  // namespace recko::pet
