#pragma once

// Activity outside the voxels that are reconstructed. Unless a term accounts for its counts, they
// pile up at the image's rim.

#include <functional>

#include "core/parallel/communicator.hpp"
#include "core/pet/data/measurement.hpp"
#include "core/pet/models/field.hpp"

namespace recko::pet {

/// A grid over both, of which `inner` is a whole number of voxels. Those are the inner grid's, or
/// if that is finer, at least as large as those of `whole`.
Grid grid_around(const Grid& inner, const Grid& whole);

/// The counts on lines that meet `whole` and miss `inner`, from a sample of `size` items.
struct CountsOutside {
  double outside = 0;
  double variance = 0;
  double all = 0;
};
struct CountedLine {
  Index bin;
  double counts;  ///< Less any background.
};
CountsOutside counts_outside(const Field& inner, const Field& whole, const Lines& lines, Index size,
                             const std::function<CountedLine(Index)>& item);

/// Adds the mean counts of `images`, which are [frame][voxel], to the terms of `data`. Ranks share
/// the work.
void add_counts_of(const Communicator& world, const Projection& projection,
                   std::span<const float> images, Measurement& data);

}  // namespace recko::pet
