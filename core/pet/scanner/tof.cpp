#include "core/pet/scanner/tof.hpp"

#include <algorithm>
#include <numbers>

#include "core/base/vectors.hpp"

namespace recko::pet {

TofKernel::TofKernel(double fwhm_mm, double bin_mm)
    : sigma_mm_(std::hypot(fwhm_mm / fwhm_per_sigma, bin_mm / std::sqrt(12.0))) {
  const double sigma = fwhm_mm / fwhm_per_sigma;
  const double cut = 3.5 * sigma;
  const auto below = [&](double mm) {
    const double unit = sigma * std::numbers::sqrt2;
    return std::erf(std::clamp(mm, -cut, cut) / unit) / (2 * std::erf(cut / unit));
  };
  // A bin is a whole number of steps, so that interpolation keeps the sum over bins.
  double step = sigma / 64;
  if (bin_mm > step / 16) step = bin_mm / std::min(4096.0, std::ceil(bin_mm / step));
  const double width = bin_mm > 0 ? bin_mm : step;
  const auto half = static_cast<int>((cut + width / 2) / step) + 1;
  for (int node = -half; node <= half + 1; ++node) {
    const double share = below(node * step + width / 2) - below(node * step - width / 2);
    values_.push_back(static_cast<float>(bin_mm > 0 ? share : share / width));
  }
  middle_ = static_cast<float>(half);
  nodes_per_mm_ = static_cast<float>(1 / step);
}

}  // namespace recko::pet
