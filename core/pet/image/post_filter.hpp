#pragma once

#include "core/pet/image/image_kernels.hpp"

namespace recko::pet {

/// Blurs plain images on the host, among the voxels of a support. Each takes a weighted mean of
/// those, so a uniform image stays uniform up to its rim.
class PostFilter {
 public:
  /// `supports` are 1 inside and 0 outside: one for each frame, or one for all.
  PostFilter(const Grid& grid, const Point& fwhm_mm, std::vector<std::vector<float>> supports);

  /// `images` are [frame][z][y][x], and 0 outside their supports.
  void apply(std::span<float> images) const;

 private:
  Blur blur_;
  std::vector<std::vector<float>> weights_;  // The blurred supports, and 0 outside them.
};

}  // namespace recko::pet
