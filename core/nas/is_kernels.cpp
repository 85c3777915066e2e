#include "core/nas/is_kernels.hpp"

#include "core/device/scan.hpp"
#include "core/device/team_histogram.hpp"
#include "core/device/warp.hpp"

namespace recko::nas {
namespace {

constexpr Index chunk_keys = 32768;  // A tuning choice.

/// A team counts the buckets of one chunk of the keys, into table[bucket][chunk].
struct BucketVoter {
  struct Task {
    const std::uint32_t* keys;
    int items;
    int chunk;
  };

  const std::uint32_t* keys;
  Index size;
  Index chunks;
  int shift;
  std::uint32_t* table;

  KOKKOS_INLINE_FUNCTION Task task(int chunk) const {
    const Index rest = size - chunk * chunk_keys;
    return {keys + chunk * chunk_keys, static_cast<int>(rest < chunk_keys ? rest : chunk_keys),
            chunk};
  }
  KOKKOS_INLINE_FUNCTION unsigned bin(const Task& task, int i) const {
    return task.keys[i] >> shift;
  }
  KOKKOS_INLINE_FUNCTION void store(const Task& task, int bucket, std::uint32_t count) const {
    table[bucket * chunks + task.chunk] = count;
  }
};

/// A team moves one chunk of the keys to the places that the scanned table gives.
template <class Space>
struct BucketDealer {
  BucketVoter voter;
  int buckets;
  Vector<std::uint32_t> grouped;

  KOKKOS_INLINE_FUNCTION void operator()(
      const typename Kokkos::TeamPolicy<Space>::member_type& team) const {
    auto* cursors = static_cast<std::uint32_t*>(
        team.team_scratch(0).get_shmem(sizeof(std::uint32_t) * buckets));
    const auto task = voter.task(team.league_rank());
    const int threads = team.team_size();
    for (int b = team.team_rank(); b < buckets; b += threads)
      cursors[b] = voter.table[b * voter.chunks + task.chunk];
    team.team_barrier();
    for (int i = team.team_rank(); i < task.items; i += threads) {
      std::uint32_t* cursor = cursors + voter.bin(task, i);
      grouped(threads == 1 ? (*cursor)++ : Kokkos::atomic_fetch_add(cursor, 1U)) = task.keys[i];
    }
  }

  void run() const {
    Kokkos::TeamPolicy<Space> teams(static_cast<int>(voter.chunks),
                                    std::is_same_v<Space, HostSpace> ? 1 : 256);
    teams.set_scratch_size(0, Kokkos::PerTeam(sizeof(std::uint32_t) * buckets + 16));
    Kokkos::parallel_for("nas::is::deal", teams, *this);
  }
};

Index chunks_of(Index keys) { return std::max<Index>(divide_up(keys, chunk_keys), 1); }

}  // namespace

void make_keys(Place place, std::uint64_t seed, Index first, int bits, Keys keys) {
  constexpr Index run = 64;  // Keys after each jump.
  const auto key = view(keys);
  const Index size = std::ssize(keys);
  parallel_for(
      place, "nas::is::make_keys", divide_up(size, run), KOKKOS_LAMBDA(Index r) {
        Stream stream(seed, 4 * (first + r * run));
        for (Index i = r * run; i < (r + 1) * run && i < size; ++i) {
          std::uint64_t sum = 0;
          for (int k = 0; k < 4; ++k) sum += stream.next();
          key(i) = static_cast<std::uint32_t>(sum >> (Stream::bits + 2 - bits));
        }
      });
}

void set_key(Place place, Index index, std::uint32_t value, Keys keys) {
  if (index < 0 || index >= std::ssize(keys)) return;
  const auto key = view(keys);
  parallel_for(place, "nas::is::set_key", 1, KOKKOS_LAMBDA(Index) { key(index) = value; });
}

void pick(Place place, ConstKeys from, const std::array<Index, IsSize::checks>& indices, Keys to) {
  Packet<Index, IsSize::checks> index{};
  std::copy(indices.begin(), indices.end(), index.at);
  const auto source = view(from);
  const auto target = view(to);
  const Index size = std::ssize(from);
  parallel_for(
      place, "nas::is::pick", IsSize::checks, KOKKOS_LAMBDA(Index j) {
        target(j) = index.at[j] >= 0 && index.at[j] < size ? source(index.at[j]) : 0;
      });
}

Index grouping_table_size(Index keys, Index buckets) { return chunks_of(keys) * buckets; }

void group_keys(Place place, ConstKeys keys, int shift, Keys table, Keys starts, Keys grouped) {
  const Index chunks = chunks_of(std::ssize(keys));
  const auto buckets = static_cast<int>(starts.size());
  const BucketVoter voter{keys.data(), std::ssize(keys), chunks, shift, table.data()};
  count_in_teams(place, "nas::is::count_buckets", static_cast<int>(chunks), buckets, voter);
  exclusive_scan(place, 0, table);
  const auto cursor = view(table);
  const auto start = view(starts);
  parallel_for(
      place, "nas::is::bucket_starts", buckets,
      KOKKOS_LAMBDA(Index bucket) { start(bucket) = cursor(bucket * chunks); });
  if (place == Place::device) return BucketDealer<DeviceSpace>{voter, buckets, view(grouped)}.run();
  BucketDealer<HostSpace>{voter, buckets, view(grouped)}.run();
}

Index place_keys(Place place, ConstKeys keys, Index lowest, Index end, Index first_rank, Keys ranks,
                 Keys sorted) {
  const auto key = view(keys);
  const auto rank = view(ranks);
  const auto to = view(sorted);
  const Index size = std::ssize(sorted);
  return parallel_sum<Index>(
      place, "nas::is::place_keys", std::ssize(keys), KOKKOS_LAMBDA(Index i, Index & strays) {
        const Index v = key(i);
        const Index at =
            v >= lowest && v < end ? Kokkos::atomic_fetch_add(&rank(v), 1U) - first_rank : -1;
        if (at >= 0 && at < size) {
          to(at) = key(i);
        } else {
          ++strays;
        }
      });
}

Index count_descents(Place place, ConstKeys keys) {
  const auto key = view(keys);
  return parallel_sum<Index>(
      place, "nas::is::count_descents", std::ssize(keys),
      KOKKOS_LAMBDA(Index i, Index & count) { count += i > 0 && key(i) < key(i - 1) ? 1 : 0; });
}

Index sum_keys(Place place, ConstKeys keys) {
  const auto key = view(keys);
  return parallel_sum<Index>(
      place, "nas::is::sum_keys", std::ssize(keys),
      KOKKOS_LAMBDA(Index i, Index & sum) { sum += key(i); });
}

}  // namespace recko::nas
