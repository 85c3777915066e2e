#pragma once

#include "app/jobs/pet/inputs/corrections.hpp"
#include "core/pet/scanner/pair_lines.hpp"
#include "core/pet/scanner/sinogram_pairs.hpp"

namespace recko::pet {

/// A correction that events look up by their pair of crystals.
class PairTable {
 public:
  /// From a value for each pair, or from a sinogram of the same crystals. A bin of several pairs
  /// shares its value among them.
  PairTable(BinTable table, const PairLines& lines, Index frames);

  /// From CASToR's normalisation data. Pairs that it does not list have 0.
  PairTable(const Events& normalisation, const PairLines& lines);

  /// Whether it has a value for each time of flight. That is then given for each mm.
  bool timed() const { return sinogram_ && sinogram_->lines().sinogram().tof_bins > 1; }

  /// The time of flight points from the first crystal to the second.
  float at(Index frame, Index first, Index second, double tof_mm = 0) const;

  const std::vector<float>& values() const { return values_.values; }
  double sum(Index frame) const;

 private:
  const PairLines* lines_;
  RowValues values_;
  std::optional<SinogramPairs> sinogram_;
  std::vector<Index> in_sinogram_;            // [crystal]
  std::optional<std::vector<Index>> listed_;  // The rows of the values, in order.
};

}  // namespace recko::pet
