#pragma once

// What an mMR's own normalisation and singles say of its pairs of crystals.

#include "core/pet/corrections/correction.hpp"
#include "core/pet/data/mmr_components.hpp"
#include "core/pet/scanner/sinogram_pairs.hpp"

namespace recko::pet {

/// The mMR counts the gap before each block of 8 crystals as another crystal.
constexpr bool is_mmr_gap(Index crystal) { return crystal % 9 == 0; }

/// All components but the crystals' efficiencies. A sinogram's bin takes the mean over its pairs.
class MmrFactors final : public Correction {
 public:
  /// `sinogram` is null for pairs of crystals.
  MmrFactors(MmrComponents components, const Sinogram* sinogram);

  double at(Index frame, const Site& site) const override;

 private:
  double of_pair(Index first, Index second) const;

  MmrComponents components_;
  std::vector<float> axial_;  // [first ring][second ring]
  std::optional<SinogramPairs> bins_;
};

/// alive(ring, rate) is the part that a block of that ring counts, given its rate of singles. A
/// reading holds until the next, and a bucket that one lacks has its last rate, or else the mean.
LiveLog live_log_of(const SinglesLog& singles, const std::function<double(Index, double)>& alive);

}  // namespace recko::pet
