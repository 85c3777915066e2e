#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/base/hash.hpp"
#include "core/base/types.hpp"

namespace recko {

inline double mean_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// The upper one of an even count, and 0 of none.
inline double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// An item at random from the stretch that starts at `first`. An even stride could meet a
/// sinogram's periods.
inline Index one_of_stretch(Index first, Index stride, Index size) {
  return first + static_cast<Index>(scramble(first) % std::min(stride, size - first));
}

}  // namespace recko
