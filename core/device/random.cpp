#include "core/device/random.hpp"

#include <cmath>
#include <numbers>

namespace recko {

double Random::normal() {
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi * uniform());
}

double Random::poisson(double mean) {
  if (!(mean > 0)) return 0;
  if (mean > 1e5) {
    // A normal variate with the Cornish-Fisher term for skewness; the rest is below 0.001 counts.
    const double z = normal();
    return std::round(mean + std::sqrt(mean) * z + (z * z - 1) / 6);
  }
  double k = std::floor(mean);
  int sign = 0;
  double p = std::exp(k * std::log(mean) - mean - lgamma_r(k + 1, &sign));  // P(X = k)
  double at_most = p;                                                       // P(X <= k)
  // Terms below 1e-17 are smaller than the least uniform(), 2^-53.
  double term = p;
  for (auto i = static_cast<int>(k); i > 0 && term > 1e-17; --i) at_most += term *= i / mean;

  const double u = uniform();
  while (k > 0 && u <= at_most - p && p > 1e-17) {
    at_most -= p;
    p *= k-- / mean;
  }
  while (u > at_most && (p > 1e-17 || k < mean)) at_most += p *= mean / ++k;
  return k;
}

}  // namespace recko
