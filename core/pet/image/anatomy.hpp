#pragma once

#include <span>

#include "core/base/grid.hpp"
#include "core/device/array.hpp"

namespace recko::pet {

/// Which neighbours each voxel resembles most in an anatomical image (Bowsher and others, IEEE
/// Nucl. Sci. Symp. Conf. Rec. 4, 2488, 2004). Voxel j chooses k if
///   |values_j - values_k| <= limits_j,
/// or if either value is NaN, which stands for a place that the anatomy does not show.
struct Likeness {
  Array<float> values;
  Array<float> limits;

  Likeness() = default;

  /// Each voxel chooses `count` of the others within `reach`, 1 or 2, voxels along each axis, and
  /// any that tie with the last. So where the anatomy is uniform, it chooses all.
  Likeness(const Grid& grid, std::span<const float> anatomy, int reach, Index count, Place place);
};

/// The kernel K of kernel EM, in which the image is K times its coefficients (Wang and Qi, IEEE
/// Trans. Med. Imaging 34, 61, 2015). Row j is a Gaussian of the distance, over j and the
/// neighbours that it chooses, and adds up to 1. It is computed whenever it is used.
class AnatomyKernel {
 public:
  static constexpr int reach = 2;

  /// Only voxels where `support` is 1 take part.
  AnatomyKernel(const Grid& grid, Likeness likeness, double fwhm_mm, std::span<const float> support,
                Place place);

  /// The image must be 0 outside the support, unless `adjoint`.
  void apply(std::span<float> image, bool adjoint) const;

 private:
  Shape shape_;
  Place place_;
  Likeness likeness_;
  Array<float> taps_;
  Array<float> scales_;  // Of the rows.
  Array<float> scratch_;
};

}  // namespace recko::pet
