#pragma once

// Many small histograms at once, each in the scratch memory of one team.

#include <algorithm>
#include <array>

#include "core/device/histogram.hpp"
#include "core/device/kokkos.hpp"

namespace recko {

/// Runs one histogram of a Voter, which has:
///   Task task(histogram)            what the team shares; its member `items` is an int
///   unsigned bin(task, item)        an item's bin; one of `bins` or more is not counted
///   void store(task, bin, count)    takes each bin's count at the end
template <class Space, class Voter>
struct TeamCounter {
  using Team = typename Kokkos::TeamPolicy<Space>::member_type;

  Voter voter;
  int bins;

  /// One more counter than there are bins takes what a CPU does not count, which spares a branch.
  KOKKOS_INLINE_FUNCTION std::size_t bytes() const { return sizeof(std::uint32_t) * (bins + 1); }

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    auto* counts = static_cast<std::uint32_t*>(team.team_scratch(0).get_shmem(bytes()));
    const Voter own = voter;  // The compiler can see that no store changes a local copy.
    const auto task = own.task(team.league_rank());
    const int size = bins;
#if defined(__CUDA_ARCH__)
    __builtin_assume(__isShared(counts));
    const int thread = team.team_rank();
    const int threads = team.team_size();
    for (int j = thread; j < size; j += threads) counts[j] = 0;
    team.team_barrier();
    constexpr int loads = 4;  // In flight before the first is used.
    int i = thread;
    for (; i + (loads - 1) * threads < task.items; i += loads * threads) {
      unsigned found[loads];
      for (int k = 0; k < loads; ++k) found[k] = own.bin(task, i + k * threads);
      for (const unsigned bin : found) {
        if (bin < size) atomicAdd(counts + bin, 1U);
      }
    }
    for (; i < task.items; i += threads) {
      if (const unsigned bin = own.bin(task, i); bin < size) atomicAdd(counts + bin, 1U);
    }
    team.team_barrier();
    for (int j = thread; j < size; j += threads) own.store(task, j, counts[j]);
#else
    // The team is one thread. Bins are found a block at a time, in a loop that vectorises.
    std::fill_n(counts, size + 1, 0U);
    constexpr int block = 256;
    std::array<unsigned, block> found;
    for (int first = 0; first < task.items; first += block) {
      const int n = std::min(task.items - first, int{block});
      for (int i = 0; i < n; ++i) found[i] = std::min<unsigned>(own.bin(task, first + i), size);
      for (int i = 0; i < n; ++i) ++counts[found[i]];
    }
    for (int j = 0; j < size; ++j) own.store(task, j, counts[j]);
#endif
  }
};

template <class Space, class Voter>
void count_in_teams_of(const char* label, int histograms, int bins, const Voter& voter) {
  const TeamCounter<Space, Voter> counter{voter, bins};
  Kokkos::TeamPolicy<Space> teams(histograms, std::is_same_v<Space, HostSpace> ? 1 : 256);
  Kokkos::parallel_for(label, teams.set_scratch_size(0, Kokkos::PerTeam(counter.bytes() + 16)),
                       counter);
}

/// `bins` is at most most_team_bins. On a GPU it returns before the work is done.
template <class Voter>
void count_in_teams(Place place, const char* label, int histograms, int bins, const Voter& voter) {
  if (histograms == 0) return;
  if (place == Place::device) return count_in_teams_of<DeviceSpace>(label, histograms, bins, voter);
  count_in_teams_of<HostSpace>(label, histograms, bins, voter);
}

}  // namespace recko
