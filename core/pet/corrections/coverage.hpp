#pragma once

#include <span>

#include "core/pet/data/measurement.hpp"

namespace recko::pet {

/// How much of what was measured lies outside the box of a mu map. Only lines that cross the image
/// count, and each figure is 0 if there are too few counts to tell.
struct Coverage {
  double missing = 0;  ///< The part of the counts whose lines miss the box.

  /// The counts for each mm just beyond an end of the box, over those within it. It is that of the
  /// worst end at which they are too many for scatter and randoms, or 0 if there is none.
  double beyond_an_end = 0;
  int axis = 0;  ///< The nearest to the direction of that end.
  bool is_high_end = false;

  /// Scatter and randoms spread widely, so they give figures of up to their own part of the counts,
  /// and activity about 1. This is halfway between 1 and the part that the additive terms explain.
  double limit = 0.5;

  bool misses_activity() const { return std::max(missing, beyond_an_end) > limit; }
};

/// `bins` has the bin of each row, or is empty if the rows are the bins.
Coverage coverage_of(const Grid& map, const Grid& image, const Lines& lines,
                     const Measurement& data, std::span<const Index> bins);

}  // namespace recko::pet
