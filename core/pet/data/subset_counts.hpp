#pragma once

#include <functional>

#include "core/sparse/rows/row_source.hpp"

namespace recko::pet {

/// An update of EM sets to 0 every voxel that none of its counts passes through, and the voxel
/// never recovers. So a subset needs enough counts to cross each voxel many times.
struct SubsetNeeds {
  double counts = 0;
  Index most_subsets = 1;  ///< That the rows with counts can fill, however many counts they have.

  /// How many of the subsets the counts of each frame fill. An empty frame needs none.
  std::vector<Index> filled(std::span<const double> frame_counts, Index subsets) const;
};

/// From the rows of counts that are drawn at random, until they begin to meet each other. It is
/// rougher, and quicker, if a subset has far more counts `at_hand` than it needs.
SubsetNeeds subset_needs(const RowSource& matrix, const std::function<double(Index)>& counts_of_row,
                         double at_hand = 0);

}  // namespace recko::pet
