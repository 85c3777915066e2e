#pragma once

#include <span>
#include <vector>

#include "core/base/types.hpp"

namespace recko {

/// Cuts a list of items into consecutive ranges whose costs are in the proportions of `weights`.
/// Range k is [cuts[k], cuts[k + 1]); a range of weight 0 is empty.
std::vector<Index> partition(std::span<const float> costs, std::span<const double> weights);

/// The same, for `parts` equal weights.
std::vector<Index> partition(std::span<const float> costs, int parts);

}  // namespace recko
