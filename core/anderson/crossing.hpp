#pragma once

#include <string>

#include "core/anderson/statistics.hpp"

namespace recko::anderson {

struct CrossingOptions {
  double exponent = 1.57;          ///< nu
  std::optional<Window> window{};  ///< By default the rise of the curves, above the ground states.
  Index resamples = 400;
};

/// Where the curves of different boxes cross: the mobility edge.
struct Crossing {
  std::string obstacle;  ///< Why there is no crossing; empty if there is one.
  double energy = not_a_number;
  double energy_error = not_a_number;
  double gap_ratio = not_a_number;
  double gap_ratio_error = not_a_number;
  double chi2 = not_a_number;
  Index degrees_of_freedom = 0;
  Window window{};  ///< The bins that were fitted.
};

/// Fits <r> = g((E - E_c) L^(1 / nu)), with a polynomial g, to all boxes at once. Every curve then
/// passes through (E_c, g(0)). The errors are the scatter of the fit over a bootstrap, which draws
/// whole realisations.
Crossing find_crossing(std::span<const Ensemble> ensembles, const EnergyBins& bins,
                       const CrossingOptions& options);

}  // namespace recko::anderson
