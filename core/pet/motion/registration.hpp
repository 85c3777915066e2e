#pragma once

#include "core/pet/image/image_kernels.hpp"
#include "core/pet/image/warp.hpp"

namespace recko::pet {

/// Finds the rigid pose of noisy images against the mean of earlier ones, at one smoothness. All
/// images are plain, and live in one place.
class Registration {
 public:
  /// Voxels count by their sensitivity, and not at all near the edge of what the scanner sees.
  Registration(Place place, const Grid& grid, std::span<const float> sensitivity, double fwhm_mm);

  /// What the two below take.
  Array<float> smoothed(std::span<const float> image) const;

  /// Adds an image to the mean, in which those before it keep this part of their weight.
  void learn(const Array<float>& image, const Pose& pose, float fading);

  /// By weighted least squares, with a free scale. Gauss-Newton steps take the gradient of the
  /// mean, so the image's own noise does not draw the pose towards whole voxels.
  Pose pose_of(const Array<float>& image, Pose guess) const;

  /// The middle of the activity in the mean, and its root mean square distance from there.
  const Point& centre_mm() const { return centre_mm_; }

  /// The same middle of an image.
  Point centre_of(const Array<float>& image) const;

 private:
  Place place_;
  Grid grid_;
  double fwhm_mm_;
  Blur blur_;
  Array<float> seen_;   // 1 or 0
  Array<float> gains_;  // weights_ over the blur of seen_.
  Array<float> weights_;
  Array<float> sums_;  // The mean is the ratio of these two.
  Array<float> sum_weights_;
  Array<float> mean_;
  Point centre_mm_{};
  double radius_mm_ = 1;
  float level_ = 0;  // The mean's typical value.
};

}  // namespace recko::pet
