#pragma once

#include <vector>

#include "core/base/grid.hpp"

namespace recko::pet {

/// A kernel's table, wherever it lives.
struct TofTable {
  const float* values = nullptr;
  float middle = 0;  ///< The node at distance 0. The first and the last two are 0.
  float nodes_per_mm = 0;

  RECKO_KERNEL_FUNCTION float operator()(float mm) const {
    float at = middle + mm * nodes_per_mm;
    at = at < 0 ? 0 : at > 2 * middle ? 2 * middle : at;
    const int node = static_cast<int>(at);
    return values[node] + (at - static_cast<float>(node)) * (values[node + 1] - values[node]);
  }
};

/// The weight of a voxel at some distance along a line from the measured place: a Gaussian, cut at
/// 3.5 standard deviations, and integrated over a bin. So the bins of a line add up to 1. With no
/// bins it is a density, in 1/mm.
class TofKernel {
 public:
  TofKernel(double fwhm_mm, double bin_mm);

  const std::vector<float>& values() const { return values_; }
  TofTable table() const { return {values_.data(), middle_, nodes_per_mm_}; }
  /// Its standard deviation, with that of a bin.
  double sigma_mm() const { return sigma_mm_; }
  double reach_mm() const { return middle_ / nodes_per_mm_; }

 private:
  double sigma_mm_;
  std::vector<float> values_;
  float middle_;
  float nodes_per_mm_;
};

/// A point p lies at dot(direction, p) - offset from the measured place.
struct TofAxis {
  Point direction{};
  double offset = 0;
};

}  // namespace recko::pet
