#pragma once

#include <algorithm>
#include <array>
#include <cmath>

namespace recko::pet {

/// From CT numbers to mu at 511 keV, in 1/mm, by two straight lines: through air and water, and
/// from 50 HU on through bone (Carney et al., Med. Phys. 33, 976, 2006). The second depends on the
/// tube's voltage, from 80 to 140 kV; its values are those in use for GE's scanners.
class HounsfieldScale {
 public:
  explicit HounsfieldScale(double kvp) {
    constexpr std::array intercepts{0.0989, 0.0985, 0.0982, 0.0980};
    constexpr std::array slopes{3.84e-5, 4.56e-5, 5.11e-5, 5.60e-5};
    const double at = (kvp - 80) / 20;
    const int low = std::clamp(static_cast<int>(at), 0, 2);
    intercept_ = std::lerp(intercepts[low], intercepts[low + 1], at - low);
    slope_ = std::lerp(slopes[low], slopes[low + 1], at - low);
  }

  float operator()(float hu) const {
    return static_cast<float>(
        (hu > 50 ? intercept_ + slope_ * hu : 9.6e-5 * std::max(0.0F, hu + 1000)) / 10);
  }

 private:
  double intercept_;
  double slope_;
};

}  // namespace recko::pet
