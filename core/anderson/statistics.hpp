#pragma once

#include "core/anderson/realisation.hpp"

namespace recko::anderson {

/// The mean gap ratio of localised levels (2 ln 2 - 1), and of the orthogonal ensemble.
/// See Atas, Bogomolny, Giraud and Roux, Phys. Rev. Lett. 110, 084101, 2013.
inline constexpr double poisson_ratio = 2 * std::numbers::ln2 - 1;
inline constexpr double wigner_dyson_ratio = 0.5307;

/// The realisations of one box, in the order of their seeds.
struct Ensemble {
  Box box;
  std::vector<Index> seeds{};
  std::vector<Realisation> realisations{};
};

/// A run of energy bins.
struct EnergyBins {
  double origin = 0;
  double width = 1;
  Index first = 0;
  Index count = 0;

  double edge(Index i) const { return origin + width * static_cast<double>(first + i); }
  double centre(Index i) const { return edge(i) + width / 2; }
};

/// From the lowest bin that has a level to the highest.
EnergyBins occupied_bins(const Analysis& analysis, std::span<const Ensemble> ensembles);

/// Adds a realisation's sums to those of `bins`, as far as they overlap.
void add_to_bins(const Realisation& realisation, const EnergyBins& bins, std::span<BinSums> totals);

/// Means by energy bin; NaN where there is nothing to average.
struct Curve {
  std::vector<double> gap_ratio;
  std::vector<double> gap_ratio_error;
  std::vector<double> ratios;  ///< How many there are, in all realisations together.
  std::vector<double> energy;  ///< The mean of their levels.
  std::vector<double> levels;  ///< For each realisation.
  std::vector<double> participation;
  std::vector<double> participation_error;
};

/// Neighbouring ratios are correlated, so the standard errors come from the scatter between
/// realisations. They are NaN for a bin that fewer than two of those reach.
Curve mean_curve(const Ensemble& ensemble, const EnergyBins& bins);

}  // namespace recko::anderson
