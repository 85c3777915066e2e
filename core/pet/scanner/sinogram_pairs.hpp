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

  /// The two crystals of each pair in a bin.
  void list(Index row, std::vector<std::array<Index, 2>>& pairs) const;

 private:
  SinogramLines lines_;
  Index around_;
  Index merged_views_;
  std::vector<std::array<Index, 2>>
      plane_of_;  // [ring * rings + ring]: segment and axial position.
  std::vector<std::vector<std::vector<std::array<Index, 2>>>> rings_in_;  // [segment][axial]
};

}  // namespace recko::pet
