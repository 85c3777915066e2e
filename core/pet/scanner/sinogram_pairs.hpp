#pragma once

#include "core/pet/scanner/sinogram_lines.hpp"

namespace recko::pet {

/// Which pairs of crystals a sinogram's bins hold. Crystal c of ring r is r * crystals_per_ring +
/// c. Rows are those of the first time-of-flight bin.
class SinogramPairs {
 public:
  /// Whether the bins are made of whole pairs, which arc-corrected ones are not.
  static bool possible(const Sinogram& g);

  explicit SinogramPairs(const Sinogram& g);

  const SinogramLines& lines() const { return lines_; }

  struct Place {
    Index row = -1;         ///< -1 if no bin holds the pair.
    Index pairs = 0;        ///< In that bin.
    bool reversed = false;  ///< Whether the bin's line runs from the second crystal to the first.
  };
  Place find(Index first, Index second) const;

  Index pairs_in(Index row) const {
    const SinogramLines::Bin bin = lines_.bin(row);
    return merged_views_ * std::ssize(rings_in_[bin.segment][bin.axial]);
  }

  /// Calls visit(first, second) for each pair in a bin.
  template <class Visit>
  void for_each_pair(Index row, const Visit& visit) const {
    const SinogramLines::Bin bin = lines_.bin(row);
    for (Index view = bin.view * merged_views_; view < (bin.view + 1) * merged_views_; ++view) {
      const auto [first, second] = crystals_at(view, bin.tangential, around_);
      for (const auto& rings : rings_in_[bin.segment][bin.axial])
        visit(rings[0] * around_ + first, rings[1] * around_ + second);
    }
  }

 private:
  SinogramLines lines_;
  Index around_;
  Index merged_views_;
  std::vector<std::array<Index, 2>>
      plane_of_;  // [ring * rings + ring]: segment and axial position.
  std::vector<std::vector<std::vector<std::array<Index, 2>>>> rings_in_;  // [segment][axial]
};

}  // namespace recko::pet
