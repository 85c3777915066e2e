#pragma once

#include <span>

#include "core/pet/scanner/pair_lines.hpp"

namespace recko::pet {

/// Fits the mean randoms of each pair as a_i a_j to the fan sums of the delayed events: the number
/// of those in which each crystal took part. This is the Poisson fit, and is far less noisy than
/// the delayed events themselves.
class RandomsFit {
 public:
  explicit RandomsFit(const PairLines& lines);

  /// Returns a.
  std::vector<double> fit(std::span<const double> fan_sums) const;

 private:
  /// For each crystal, the sum over those in coincidence with it.
  std::vector<double> sum_over_fans(std::span<const double> values) const;

  // Crystals in a column differ in z alone, and those in a level have the same z.
  const PairLines& lines_;
  std::vector<Index> column_of_;
  std::vector<Index> columns_;  // A crystal of each.
  std::vector<std::vector<Index>> levels_;
};

}  // namespace recko::pet
