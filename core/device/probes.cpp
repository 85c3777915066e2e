#include "core/device/probes.hpp"

#include "core/device/warp.hpp"

namespace recko {
namespace {

/// A team makes one tile of C, and each of its threads a patch of 4 x 4 at a time.
template <class Space>
struct TileMultiplier {
  using Team = typename Kokkos::TeamPolicy<Space>::member_type;
  using Four = Packet<float, 4>;
  static constexpr int side = product_tile;
  static constexpr int fours = side / 4;
  static constexpr int depth = 16;

  struct Scratch {
    Packet<Four, depth * fours> a;  // [k][row]
    Packet<Four, depth * fours> b;  // [k][column]
    Packet<Four, side * fours> c;   // [row][column]
  };

  Vector<const float> a, b;
  Vector<float> c;
  Index n;

  static KOKKOS_INLINE_FUNCTION void add_patch(Scratch& tile, int i, int j) {
    Packet<Four, 4> sums;
    for (int r = 0; r < 4; ++r) sums.at[r] = tile.c.at[(4 * i + r) * fours + j];
    for (int k = 0; k < depth; ++k) {
      const Four left = tile.a.at[k * fours + i];
      const Four right = tile.b.at[k * fours + j];
      for (int r = 0; r < 4; ++r) {
        for (int s = 0; s < 4; ++s) sums.at[r].at[s] += left.at[r] * right.at[s];
      }
    }
    for (int r = 0; r < 4; ++r) tile.c.at[(4 * i + r) * fours + j] = sums.at[r];
  }

  KOKKOS_INLINE_FUNCTION void operator()(const Team& team) const {
    Scratch& tile = *static_cast<Scratch*>(
        team.team_scratch(0).get_shmem_aligned(sizeof(Scratch), alignof(Scratch)));
    const Index top = team.league_rank() / (n / side) * side;
    const Index left = team.league_rank() % (n / side) * side;
    const auto each = [&](int count, const auto& body) {
      for (int i = team.team_rank(); i < count; i += team.team_size()) body(i);
      team.team_barrier();
    };
    each(side * fours, [&](int i) { tile.c.at[i] = {}; });
    for (Index first = 0; first < n; first += depth) {
      each(depth * fours, [&](int i) {
        const Index k = first + i / fours;
        for (int r = 0; r < 4; ++r) {
          tile.a.at[i % depth * fours + i / depth].at[r] =
              a((top + 4 * Index{i / depth} + r) * n + first + i % depth);
          tile.b.at[i].at[r] = b(k * n + left + 4 * Index{i % fours} + r);
        }
      });
      each(fours * fours, [&](int i) { add_patch(tile, i / fours, i % fours); });
    }
    each(side * side,
         [&](int i) { c((top + i / side) * n + left + i % side) = tile.c.at[i / 4].at[i % 4]; });
  }

  void run() const {
    const auto tiles = static_cast<int>(n / side * (n / side));
    Kokkos::TeamPolicy<Space> teams(tiles, std::is_same_v<Space, HostSpace> ? 1 : fours * fours);
    Kokkos::parallel_for("device::probes::multiply_in_tiles",
                         teams.set_scratch_size(0, Kokkos::PerTeam(sizeof(Scratch) + 32)), *this);
  }
};

}  // namespace

void fill_progression(Place place, std::uint32_t start, std::uint32_t step,
                      std::span<std::uint32_t> words) {
  const auto word = view(words);
  parallel_for(
      place, "device::probes::fill", std::ssize(words),
      KOKKOS_LAMBDA(Index i) { word(i) = start + static_cast<std::uint32_t>(i) * step; });
}

Index count_departures(Place place, std::uint32_t start, std::uint32_t step,
                       std::span<const std::uint32_t> words) {
  const auto word = view(words);
  return parallel_sum<Index>(
      place, "device::probes::check", std::ssize(words), KOKKOS_LAMBDA(Index i, Index & wrong) {
        wrong += word(i) != start + static_cast<std::uint32_t>(i) * step ? 1 : 0;
      });
}

void add_vectors(Place place, std::span<const std::uint32_t> a, std::span<const std::uint32_t> b,
                 std::span<std::uint32_t> c) {
  using Words = Packet<std::uint32_t, 4>;
  const auto* x = reinterpret_cast<const Words*>(a.data());
  const auto* y = reinterpret_cast<const Words*>(b.data());
  auto* z = reinterpret_cast<Words*>(c.data());
  parallel_for(
      place, "device::probes::add_vectors", std::ssize(c) / 4, KOKKOS_LAMBDA(Index i) {
        Words sum = x[i];
        const Words other = y[i];
        for (int k = 0; k < 4; ++k) sum.at[k] += other.at[k];
        z[i] = sum;
      });
}

void multiply_naively(Place place, int n, std::span<const float> a, std::span<const float> b,
                      std::span<float> c) {
  const auto left = view(a);
  const auto right = view(b);
  const auto product = view(c);
  parallel_for(
      place, "device::probes::multiply_naively", std::ssize(c), KOKKOS_LAMBDA(Index at) {
        const Index i = at / n;
        const Index j = at % n;
        float sum = 0;
        for (Index k = 0; k < n; ++k) sum += left(i * n + k) * right(k * n + j);
        product(at) = sum;
      });
}

void multiply_in_tiles(Place place, int n, std::span<const float> a, std::span<const float> b,
                       std::span<float> c) {
  if (place == Place::device)
    return TileMultiplier<DeviceSpace>{view(a), view(b), view(c), n}.run();
  TileMultiplier<HostSpace>{view(a), view(b), view(c), n}.run();
}

}  // namespace recko
