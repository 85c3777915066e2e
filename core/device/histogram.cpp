#include "core/device/histogram.hpp"

#include <utility>

#include "core/base/status.hpp"
#include "core/device/team_histogram.hpp"
#if defined(KOKKOS_ENABLE_CUDA)
#include "core/device/gpu_buckets.hpp"
#endif

namespace recko {
namespace {

using Keys = std::span<const std::uint32_t>;
using Counts = std::span<std::uint32_t>;

// A bucket's counters take 256 kB, which a core's second cache holds.
constexpr unsigned bucket_bits = 16;
constexpr Index bucket_bins = Index{1} << bucket_bits;

/// The keys that a bucket holds: 16 MB for each thread at most. The odd line spreads the buckets'
/// ends over the sets of the cache.
Index bucket_room(Index buckets) {
  return std::clamp<Index>((Index{1} << 23) / buckets, 64, Index{1} << 15) / 64 * 64 + 32;
}

/// With few bins, a key would often wait for the addition before it, so each thread has 4 copies.
Index copies_per_thread(Index bins) { return bins <= 1024 ? 4 : 1; }
Index copy_size(Index bins) { return round_up(bins + 1, 32) + 16; }

Index most_bins_in_gpu_buckets() {
#if defined(KOKKOS_ENABLE_CUDA)
  return gpu_buckets::most_bins();
#else
  return 0;
#endif
}

Counting fastest_counting(Place place, Index bins) {
  if (runs_on_gpu(place)) {
    if (bins <= Index{4} * most_team_bins) return Counting::copies;
    return bins <= most_bins_in_gpu_buckets() ? Counting::buckets : Counting::global;
  }
  return bins <= Index{1} << 19 ? Counting::copies : Counting::buckets;
}

void add_globally(Place place, Keys keys, Counts counts) {
  const auto key = view(keys);
  const auto count = view(counts);
  const Index size = std::ssize(keys);
  const Index bins = std::ssize(counts);
  // Four loads are in flight in each thread.
  const Index quarter = round_up(divide_up(size, 4), 32);
  parallel_for(
      place, "device::histogram::global", quarter, KOKKOS_LAMBDA(Index i) {
        const auto load = [&](Index k) -> Index {
          return i + k * quarter < size ? key(i + k * quarter) : bins;
        };
        const auto add = [&](Index bin) {
          if (bin < bins) Kokkos::atomic_add(&count(bin), 1U);
        };
        const Index a = load(0), b = load(1), c = load(2), d = load(3);
        add(a), add(b), add(c), add(d);
      });
}

/// A team counts one slice of the keys in one window of the bins. Teams that read the same slice
/// run side by side, so that only the first of them waits for memory.
struct KeyVoter {
  struct Task {
    const std::uint32_t* keys;
    int items;
    std::uint32_t first_bin;
  };

  const std::uint32_t* keys;
  std::uint32_t* counts;
  Index size, slice, bins;
  int windows;

  KOKKOS_INLINE_FUNCTION Task task(int team) const {
    const Index first = team / windows * slice;
    return {keys + first, static_cast<int>(size - first < slice ? size - first : slice),
            static_cast<std::uint32_t>(team % windows * most_team_bins)};
  }
  KOKKOS_INLINE_FUNCTION unsigned bin(const Task& task, int i) const {
    return task.keys[i] - task.first_bin;
  }
  KOKKOS_INLINE_FUNCTION void store(const Task& task, int j, std::uint32_t count) const {
    const Index at = Index{task.first_bin} + j;
    if (count > 0 && at < bins) Kokkos::atomic_add(counts + at, count);
  }
};

void add_by_teams(Keys keys, Counts counts) {
  const Index size = std::ssize(keys);
  const Index bins = std::ssize(counts);
  const Index window = std::min<Index>(bins, most_team_bins);
  const Index windows = divide_up(bins, window);
  // Long enough that merging costs little, and short enough to give a GPU several waves of teams.
  const Index slice = round_up(
      std::clamp<Index>(size * windows / 4096, std::max<Index>(8 * window, 8192), Index{1} << 30),
      1024);
  count_in_teams_of<DeviceSpace>(
      "device::histogram::copies", static_cast<int>(divide_up(size, slice) * windows),
      static_cast<int>(window),
      KeyVoter{keys.data(), counts.data(), size, slice, bins, static_cast<int>(windows)});
}

Keys share_of_thread(Keys keys, int thread) {
  const auto [begin, end] = share_of(thread, std::ssize(keys));
  return keys.subspan(begin, end - begin);
}

}  // namespace

Histogram::Histogram(Place place, Index bins, Counting counting)
    : place_(place),
      bins_(bins),
      counting_(counting == Counting::automatic ? fastest_counting(place, bins) : counting) {
  if (bins < 1 || bins > Index{1} << 31)
    throw Error(Status::internal, "a histogram cannot have " + std::to_string(bins) + " bins");
  const bool on_gpu = runs_on_gpu(place);
  if (counting_ == Counting::buckets && on_gpu) {
    if (bins > most_bins_in_gpu_buckets())
      throw Error(Status::internal,
                  "this GPU's buckets cannot hold " + std::to_string(bins) + " bins");
  } else if (counting_ == Counting::buckets) {
    const Index buckets = divide_up(bins, bucket_bins);
    waiting_ = {Memory::host, "device::histogram::waiting",
                host_threads() * buckets * bucket_room(buckets)};
    locks_ = std::vector<std::mutex>(buckets);
  } else if (counting_ == Counting::copies && !on_gpu) {
    copies_ = {Memory::host, "device::histogram::copies",
               host_threads() * copies_per_thread(bins) * copy_size(bins)};
  }
}

void Histogram::add(std::span<const std::uint32_t> keys, std::span<std::uint32_t> counts) {
  if (std::ssize(counts) != bins_)
    throw Error(Status::internal, "a histogram was given the wrong number of counters");
  if (keys.empty()) return;
  if (counting_ == Counting::global) return add_globally(place_, keys, counts);
  if (counting_ == Counting::buckets) return add_by_buckets(keys, counts);
  // Without a GPU the teams run on the host, where tests reach them.
  if (place_ == Place::device && (device_is_gpu || bins_ <= Index{4} * most_team_bins))
    return add_by_teams(keys, counts);
  add_by_threads(keys, counts);
}

void Histogram::add_by_threads(std::span<const std::uint32_t> keys,
                               std::span<std::uint32_t> counts) {
  const Index size = copy_size(bins_);
  const Index copies = copies_per_thread(bins_);
  for_each_thread("device::histogram::copies", [&](int thread) {
    std::uint32_t* own = copies_.data() + thread * copies * size;
    std::fill_n(own, copies * size, 0U);
    const Keys share = share_of_thread(keys, thread);
    const auto spare = static_cast<std::uint32_t>(bins_);
    const Index step = copies > 1 ? size : 0;
    Index i = 0;
    for (; i + 4 <= std::ssize(share); i += 4) {
      for (Index k = 0; k < 4; ++k) ++own[k * step + std::min(share[i + k], spare)];
    }
    for (; i < std::ssize(share); ++i) ++own[std::min(share[i], spare)];
  });
  const Index all = host_threads() * copies;
  for_each_range("device::histogram::merge", bins_, [&](Index begin, Index end) {
    for (Index copy = 0; copy < all; ++copy) {
      const std::uint32_t* from = copies_.data() + copy * size;
      for (Index j = begin; j < end; ++j) counts[j] += from[j];
    }
  });
}

void Histogram::add_by_buckets(std::span<const std::uint32_t> keys,
                               std::span<std::uint32_t> counts) {
#if defined(KOKKOS_ENABLE_CUDA)
  if (place_ == Place::device) return gpu_buckets::add(keys, counts, waiting_);
#endif
  const Index buckets = std::ssize(locks_);
  const Index room = bucket_room(buckets);
  for_each_thread("device::histogram::buckets", [&](int thread) {
    std::uint16_t* const own = waiting_.data() + thread * buckets * room;
    std::vector<std::uint32_t> filled(buckets, 0);
    const auto empty = [&](Index bucket) {
      const std::uint16_t* low = own + bucket * room;
      const Index n = std::exchange(filled[bucket], 0);
      std::uint32_t* to = counts.data() + bucket * bucket_bins;
      const Index width = std::min(bucket_bins, bins_ - bucket * bucket_bins);
      const std::scoped_lock lock(locks_[bucket]);
      // In order, the counters come from memory much faster than they would at random.
      for (Index j = 0; 8 * n > width && j < width; j += 16) __builtin_prefetch(to + j, 1, 2);
      for (Index i = 0; i < n; ++i) ++to[low[i]];
    };
    const Index bins = bins_;
    std::uint32_t* const ends = filled.data();
    for (const std::uint32_t key : share_of_thread(keys, thread)) {
      if (key >= bins) continue;
      const Index bucket = key >> bucket_bits;
      const Index at = ends[bucket]++;
      own[bucket * room + at] = static_cast<std::uint16_t>(key);
      if (at + 1 == room) empty(bucket);
    }
    // Threads start at different buckets, so that they do not queue at the locks.
    for (Index b = 0; b < buckets; ++b) empty((b + buckets * thread / host_threads()) % buckets);
  });
}

}  // namespace recko
