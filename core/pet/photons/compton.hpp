#pragma once

// Compton scatter off free electrons (Klein and Nishina, Z. Phys. 52, 853, 1929). Cross sections
// are in units of the square of the classical electron radius, and energies in keV.

#include <numbers>

#include "core/base/vectors.hpp"

namespace recko::pet {

inline constexpr double annihilation_kev = 511;

constexpr double scattered_kev(double kev, double cosine) {
  return kev / (1 + kev / annihilation_kev * (1 - cosine));
}

/// For each steradian. It is at most 1.
constexpr double klein_nishina(double kev, double cosine) {
  const double left = scattered_kev(kev, cosine) / kev;
  return left * left * (left + 1 / left - 1 + cosine * cosine) / 2;
}

RECKO_KERNEL_FUNCTION double compton_cross_section(double kev) {
  const double a = kev / annihilation_kev;
  const double b = 1 + 2 * a;
  return 2 * std::numbers::pi *
         ((1 + a) / (a * a) * (2 * (1 + a) / b - std::log(b) / a) + std::log(b) / (2 * a) -
          (1 + 3 * a) / (b * b));
}

/// The attenuation at an energy over that at 511 keV. In tissue, other effects matter only far
/// below any window.
RECKO_KERNEL_FUNCTION double relative_attenuation(double kev) {
  return compton_cross_section(kev) / compton_cross_section(annihilation_kev);
}

struct EnergyWindow {
  double low_kev;
  double high_kev;
  double resolution;  ///< The FWHM over the energy, at 511 keV. The FWHM grows with its root.

  /// That a photon's measured energy lies within it.
  RECKO_KERNEL_FUNCTION double chance(double kev) const {
    const double unit = resolution * std::sqrt(2 * annihilation_kev * kev) / fwhm_per_sigma;
    return (std::erf((high_kev - kev) / unit) - std::erf((low_kev - kev) / unit)) / 2;
  }

  /// Photons with less are four standard deviations below it, or are absorbed in tissue.
  double least_kev() const {
    return std::max(
        40.0, low_kev - 4 * resolution * std::sqrt(annihilation_kev * low_kev) / fwhm_per_sigma);
  }
};

}  // namespace recko::pet
