#pragma once

#include "core/anderson/crossing.hpp"
#include "core/anderson/diagnostics.hpp"

namespace recko::anderson {

/// All that a run reports. The three lists have an entry for each box.
struct Findings {
  std::optional<Speckle> speckle;  ///< Nothing for potentials from a file.
  Analysis analysis;
  EnergyBins bins{};
  std::vector<Ensemble> ensembles{};
  std::vector<Curve> curves{};
  std::vector<std::vector<Index>> failed_seeds{};
  std::optional<Crossing> crossing{};  ///< Only if the curves cross.
  Box diagnosed{};                     ///< The box that `diagnostics` are of.
  Diagnostics diagnostics{};
};

}  // namespace recko::anderson
