#pragma once

#include <span>

#include "core/pet/data/measurement.hpp"

namespace recko::pet {

/// How much of what was measured lies outside the box of a mu map. Only lines that cross the image
/// count, and each figure is 0 if there are too few counts to tell.
struct Coverage {
  double missing = 0;  ///< The part of the counts whose lines miss the box.

  /// The counts for each mm of the axis beyond an end of the box, over those within it. They are
  /// taken on direct lines, whose z is known.
  double beyond_an_end = 0;

  double background = 0;  ///< The part of the counts that the additive terms explain.

  /// Known background alone gives figures of up to its own part, and activity about 1.
  bool misses_activity() const { return std::max(missing, beyond_an_end) > (1 + background) / 2; }
};

/// `bins` has the bin of each row, or is empty if the rows are the bins.
Coverage coverage_of(const Grid& map, const Grid& image, const Lines& lines,
                     const Measurement& data, std::span<const Index> bins);

}  // namespace recko::pet
