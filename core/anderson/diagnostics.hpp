#pragma once

#include <functional>
#include <string>

#include "core/anderson/speckle.hpp"

namespace recko::anderson {

/// What the potentials of an ensemble look like, on the grid that the Hamiltonian sees.
struct Diagnostics {
  Index samples = 0;
  std::vector<double> first;  ///< The first potential.
  double mean = 0;
  double deviation = 0;

  std::vector<double> values;            ///< The centres of a histogram's bins, in V.
  std::vector<double> density;           ///< The probability density of V.
  std::vector<double> expected_density;  ///< The exponential's mean in each bin; empty for a file.

  std::vector<double> distances;             ///< From 0 to half the box.
  std::vector<double> correlation;           ///< [axis][distance]
  std::vector<double> expected_correlation;  ///< Likewise; empty for a file.

  /// The same at fine, even steps, to be drawn; axes that are alike share a curve.
  std::vector<std::pair<std::string, std::vector<double>>> analytic_curves;
};

/// Looks at potential(0) to potential(samples - 1). The correlation is the covariance over V0^2, or
/// without a `speckle` over the variance. It uses no pairs across a face: some models have a seam.
Diagnostics diagnose(const Box& box, const Speckle* speckle, Index samples,
                     const std::function<std::vector<double>(Index)>& potential);

}  // namespace recko::anderson
