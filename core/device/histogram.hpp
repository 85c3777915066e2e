#pragma once

#include <cstdint>
#include <mutex>

#include "core/device/array.hpp"

namespace recko {

enum class Counting {
  automatic,  ///< The fastest of the others for this place and number of bins.
  global,     ///< Atomic additions straight into the result.
  /// Each team of a GPU, or thread of a CPU, counts in a copy of its own, and the copies are
  /// merged. A team's copy holds `most_team_bins`, so a GPU reads the keys once for each such
  /// window.
  copies,
  /// Keys wait in buckets by their high bits, so that counters are touched in the cache, or in a
  /// GPU's shared memory. A GPU takes 2 bytes for each key, and 2^23 to 2^25 bins at most.
  buckets,
};

/// As many counters as fit into the scratch memory of a team on any GPU.
inline constexpr int most_team_bins = 8192;

/// Counts keys, and keeps the work space for that between calls. Kernels that make their keys as
/// they go use count_in_teams() of team_histogram.hpp.
class Histogram {
 public:
  /// `bins` is from 1 to 2^31.
  Histogram(Place place, Index bins, Counting counting = Counting::automatic);

  /// Never `automatic`.
  Counting counting() const { return counting_; }
  Index bytes_held() const { return copies_.bytes() + waiting_.bytes(); }

  /// Adds 1 to counts[key] for each key below `bins`, and passes over the others. Both spans lie in
  /// this histogram's place. On a GPU it returns before the work is done.
  void add(std::span<const std::uint32_t> keys, std::span<std::uint32_t> counts);

 private:
  void add_by_threads(std::span<const std::uint32_t> keys, std::span<std::uint32_t> counts);
  void add_by_buckets(std::span<const std::uint32_t> keys, std::span<std::uint32_t> counts);

  Place place_;
  Index bins_;
  Counting counting_;
  Array<std::uint32_t> copies_;    // [thread][copy][bin]
  Array<std::uint16_t> waiting_;   // [thread][bucket][key's low bits], or a GPU's tiles
  std::vector<std::mutex> locks_;  // One for each bucket.
};

}  // namespace recko
