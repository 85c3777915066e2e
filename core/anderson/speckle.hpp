#pragma once

#include <array>
#include <vector>

#include "core/anderson/box.hpp"
#include "core/anderson/fourier.hpp"

namespace recko::anderson {

enum class Model { shell, spherical, plain, sum2 };

inline constexpr std::array model_names{"shell", "spherical", "plain", "sum2"};

/// The light. A grain's size is wavelength * focal length / aperture.
struct Speckle {
  Model model = Model::shell;
  double mean = 2 * pi * pi;  ///< V0; negative for red detuning.
  Index waves = 2400;
  double grain = 1;
  double wavelength = 0.42245972727;  ///< For plain and sum2.
  double second_grain = 1;            ///< This and the rest are for sum2.
  double phase = 0;
  bool rescale = false;

  /// The correlation length, and the correlation energy hbar^2 / (m sigma^2).
  double sigma() const { return grain / pi; }
  double e_sigma() const { return 2 / (sigma() * sigma()); }
};

/// amplitude * exp(2 pi i m.r / L)
struct Wave {
  Complex amplitude;
  std::array<Index, 3> m;
};

/// The partial waves of a realisation. For sum2 the second beam's follow the first's, and the m of
/// each lie in its own plane. Boxes with different numbers of points get independent draws.
std::vector<Wave> draw_waves(const Speckle& speckle, const Box& box, Index seed);

/// V = V0 |F|^2 / (the grid's mean of |F|^2), with F made of the waves as the model prescribes.
std::vector<double> speckle_potential(const Speckle& speckle, const Box& box,
                                      std::span<const Wave> waves);

inline std::vector<double> speckle_potential(const Speckle& speckle, const Box& box, Index seed) {
  return speckle_potential(speckle, box, draw_waves(speckle, box, seed));
}

/// <V(0) V(r)> / V0^2 - 1 along an axis, for many waves in a large box.
double analytic_correlation(const Speckle& speckle, int axis, double distance);

}  // namespace recko::anderson
