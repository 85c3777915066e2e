#pragma once

#include <span>

#include "core/pet/corrections/correction.hpp"
#include "core/pet/scanner/sinogram_pairs.hpp"

namespace recko::pet {

/// Fits the mean randoms of each pair as a_i a_j to the fan sums of the delayed events: the number
/// of those in which each crystal took part. This is the Poisson fit, and is far less noisy than
/// the delayed events themselves (Hogg, Thielemans, Spinks and Spyrou, IEEE NSS Conf. Rec. 4, 2065,
/// 2001).
class RandomsFit {
 public:
  explicit RandomsFit(const PairLines& lines);

  /// Returns a.
  std::vector<double> fit(std::span<const double> fan_sums) const;

  /// For each crystal, the sum over those in coincidence with it.
  std::vector<double> sum_over_fans(std::span<const double> values) const;

 private:
  // Crystals in a column differ in z alone, and those in a level have the same z.
  const PairLines& lines_;
  std::vector<Index> column_of_;
  std::vector<Index> columns_;  // A crystal of each.
  std::vector<std::vector<Index>> levels_;
};

/// The fan sums of each frame.
struct DelayedFans {
  std::vector<std::vector<double>> sums;  ///< [frame][crystal]

  void add(const PairLines& lines, const Events& events, const FrameCutter& cutter);
};

/// Randoms that are a_i a_j, for pairs of crystals or for the bins of a sinogram.
class SinglesRandoms final : public Correction {
 public:
  /// `factors` are a, as [frame][crystal]. The lines must outlive it.
  SinglesRandoms(const Lines& lines, std::vector<std::vector<double>> factors);

  /// The fit to the delayed events of each frame.
  SinglesRandoms(const PairLines& lines, DelayedFans fans);

  double at(Index frame, const Site& site) const override;
  Index frames() const override { return std::ssize(factors_); }

  /// Over all pairs. It is not for a sinogram.
  double total(Index frame) const { return totals_[frame]; }

 private:
  const PairLines* pairs_;
  std::optional<SinogramPairs> bins_;
  std::vector<std::vector<double>> factors_;
  std::vector<double> totals_;
};

}  // namespace recko::pet
