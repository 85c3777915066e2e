#pragma once

#include "core/pet/scanner/pair_lines.hpp"

namespace recko::pet {

/// A source off the middle of the axis lights no pair whose other end would lie beyond the nearer
/// end of the scanner. The last pairs that it lights therefore all have a crystal at that end.
class EndTouches {
 public:
  explicit EndTouches(const PairLines& lines) : lines_(lines) {
    for (Index i = 0; i < lines.crystals(); ++i) last_ = std::max(last_, lines.ring(i));
  }

  /// How near each end of the axis a crystal is: 1 in the last ring, and otherwise 0.
  std::array<double, 2> of(Index crystal) const {
    return {lines_.ring(crystal) == 0 ? 1.0 : 0, lines_.ring(crystal) == last_ ? 1.0 : 0};
  }

  /// Given the counts at either end, and all counts.
  bool explain(const std::array<double, 3>& counts) const {
    return last_ > 2 && std::abs(counts[0] - counts[1]) > 0.6 * counts[2];
  }

 private:
  const PairLines& lines_;
  Index last_ = 0;
};

}  // namespace recko::pet
