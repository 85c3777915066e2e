#include "core/tracks/finder_kernels.hpp"

#include "core/device/team_histogram.hpp"
#include "core/tracks/follower.hpp"

namespace recko::tracks {
namespace {

/// A team fills one row of one event's accumulator.
template <class Real>
struct HoughVoter {
  struct Task {
    Index first_hit, first_cell;
    int items;
    Real half_curvature;
  };

  HitIndex index;
  HoughGrid grid;
  std::uint8_t* bytes;
  std::uint32_t* counts;

  KOKKOS_INLINE_FUNCTION Task task(int team) const {
    const int event = team / grid.rows;
    return {index.begin(event), Index{team} * grid.columns,
            index.begin(event + 1) - index.begin(event),
            static_cast<Real>(grid.curvature(team % grid.rows) / 2)};
  }

  /// phi0 = phi - asin(kappa r / 2). A circle that turns back before r gives no vote.
  KOKKOS_INLINE_FUNCTION unsigned bin(const Task& task, int i) const {
    const Index hit = task.first_hit + i;
    const auto columns = static_cast<unsigned>(grid.columns);
    if constexpr (std::is_same_v<Real, float>) {
      const float sine = task.half_curvature * index.radii[hit];
      const bool reached = std::fabs(sine) <= 1;
      const Angle phi = index.angles[hit] - to_angle(arcsine(reached ? sine : 0.0F));
      return static_cast<unsigned>(std::uint64_t{phi} * columns >> 32U) | (reached ? 0U : ~0U);
    } else {
      const double sine = task.half_curvature * index.polar[hit].x;
      if (std::fabs(sine) > 1) return columns;
      const double turns = (index.polar[hit].y - std::asin(sine)) / two_pi;
      const auto column = static_cast<unsigned>((turns - std::floor(turns)) * columns);
      return column < columns ? column : columns - 1;
    }
  }

  KOKKOS_INLINE_FUNCTION void store(const Task& task, int column, std::uint32_t count) const {
    if (bytes != nullptr) {
      bytes[task.first_cell + column] = count < most_votes ? count : most_votes;
    } else {
      counts[task.first_cell + column] = count;
    }
  }
};

struct PeakFinder {
  HoughGrid grid;
  Index cells, words;  // Of all events.
  const std::uint8_t* votes;
  int threshold;
  Circle* peaks;
  int room;
  int* count;

  /// Most items test eight pairs at once. The others take the pairs that wrap round a row's end.
  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    if (i >= words) return test(static_cast<int>(i - words), grid.columns - 1);
    const auto* word = reinterpret_cast<const std::uint64_t*>(votes) + i;
    // Each byte of `pairs` is a cell's votes plus the next cell's. Adding 128 - threshold sets its
    // top bit just where it reaches the threshold.
    constexpr std::uint64_t ones = 0x0101010101010101U;
    const std::uint64_t pairs = word[0] + (word[0] >> 8U | word[1] << 56U);
    std::uint64_t high = (pairs + ones * (128 - threshold)) >> 7U & ones;
    for (Index cell = 8 * i; high != 0 && cell < cells; high >>= 8U, ++cell) {
      if ((high & 1U) == 0) continue;
      const int row = static_cast<int>(cell) / grid.columns;
      const int column = static_cast<int>(cell) % grid.columns;
      if (column + 1 < grid.columns) test(row, column);
    }
  }

  KOKKOS_INLINE_FUNCTION int pair(int row, int column) const {
    const std::uint8_t* line = votes + Index{row} * grid.columns;
    const int left = column < 0 ? grid.columns - 1 : column == grid.columns ? 0 : column;
    return line[left] + line[left + 1 == grid.columns ? 0 : left + 1];
  }

  /// `row` counts through all events. Of equal pairs, the first is the peak.
  KOKKOS_INLINE_FUNCTION void test(int row, int column) const {
    const int own = pair(row, column);
    if (own < threshold || pair(row, column - 1) >= own || pair(row, column + 1) > own) return;
    const int own_row = row % grid.rows;
    for (int step = -1; step <= 1; ++step) {
      if (own_row > 0 && pair(row - 1, column + step) >= own) return;
      if (own_row + 1 < grid.rows && pair(row + 1, column + step) > own) return;
    }
    const int at = Kokkos::atomic_fetch_add(count, 1);
    if (at >= room) return;
    peaks[at].event = row / grid.rows;
    peaks[at].cell = own_row * grid.columns + column;
  }
};

/// A claim on a hit. Later rounds beat earlier ones, then more hits and a lower chi2 win, and the
/// cell breaks ties, so that the outcome does not depend on the order of the threads.
KOKKOS_INLINE_FUNCTION std::uint64_t claim_of(const TrackModel& model, const Circle& circle,
                                              unsigned round) {
  const float score =
      1e4F + (model.uses_z ? 16.0F : 12.0F) * static_cast<float>(circle.hits) - circle.chi2;
  const auto rank = static_cast<std::uint64_t>(score > 0 ? 1024 * score : 0);
  return std::uint64_t{round} << 58U | rank << 32U | static_cast<unsigned>(circle.cell);
}

constexpr std::uint64_t hit_is_taken = ~std::uint64_t{0};

}  // namespace

void index_hits(Place place, const HitIndex& index, Index hits) {
  parallel_for(
      place, "tracks::hough::index", hits, KOKKOS_LAMBDA(Index i) {
        const PlanePoint point = index.points[i];
        const double r = std::sqrt(point.x * point.x + point.y * point.y);
        const double phi = std::atan2(point.y, point.x);
        const auto angle = static_cast<Angle>(static_cast<Index>(phi / radians_per_unit));
        const auto radius = static_cast<float>(r > 1e-3 ? r : 1e-3);
        index.angles[i] = angle;
        index.radii[i] = radius;
        if (index.polar != nullptr) index.polar[i] = {r, phi};

        const int layer = index.layer_of(radius);
        const Index at = Index{index.event_of(i)} * index.layers + layer;
        const int depth = static_cast<int>(1e3F * std::fabs(radius - index.layer_radii[layer])) + 1;
        Kokkos::atomic_fetch_max(index.depths + at, depth);
        index.next[i] = Kokkos::atomic_exchange(
            index.heads + at * sectors + (angle >> (32 - sector_bits)), static_cast<int>(i) + 1);
      });
}

void vote(Place place, const HitIndex& index, const HoughGrid& grid, std::uint8_t* bytes,
          std::uint32_t* counts) {
  const auto run = [&](const auto& voter) {
    count_in_teams(place, "tracks::hough::vote", index.events * grid.rows, grid.columns, voter);
  };
  index.polar != nullptr ? run(HoughVoter<double>{index, grid, bytes, counts})
                         : run(HoughVoter<float>{index, grid, bytes, counts});
}

void find_peaks(Place place, const HoughGrid& grid, int events, const std::uint8_t* votes,
                int threshold, std::span<Circle> peaks, int* count) {
  const Index cells = events * grid.cells();
  const Index words = divide_up(cells, 8);
  parallel_for(place, "tracks::hough::peaks", words + Index{events} * grid.rows,
               PeakFinder{grid, cells, words, votes, threshold, peaks.data(),
                          static_cast<int>(peaks.size()), count});
}

void follow_peaks(Place place, const HitIndex& index, const HoughGrid& grid,
                  const TrackModel& model, const Candidates& candidates) {
  parallel_for(
      place, "tracks::hough::follow", candidates.count, KOKKOS_LAMBDA(Index i) {
        Circle circle = candidates.circles[i];
        const auto columns = static_cast<unsigned>(grid.columns);
        // The pair's middle is the border between its cells.
        circle.phi =
            static_cast<Angle>((std::uint64_t{circle.cell % columns + 1} << 32U) / columns);
        circle.curvature = static_cast<float>(grid.curvature(circle.cell / grid.columns));
        const float blur = 0.45F * float{two_pi} / static_cast<float>(columns);
        circle.climb = {};
        const bool good =
            Follower(index, model, circle, candidates.hits + i * index.layers).follow(blur);
        candidates.circles[i] = circle;
        candidates.verdicts[i] = good ? Verdict::open : Verdict::rejected;
      });
}

void merge_candidates(Place place, int layers, const TrackModel& model,
                      const Candidates& candidates, std::uint64_t* claims, int* accepted) {
  // A candidate may lose hits to one that is then rejected, so it gets further rounds. Each has
  // three phases: claim the hits that are free, count those won, and take them.
  constexpr unsigned rounds = 4;
  for (unsigned phase = 0; phase < 3 * rounds - 1; ++phase) {
    parallel_for(
        place, "tracks::hough::merge", candidates.count, KOKKOS_LAMBDA(Index i) {
          Verdict& verdict = candidates.verdicts[i];
          if (verdict != (phase % 3 == 2 ? Verdict::accepted : Verdict::open)) return;
          const int* hits = candidates.hits + i * layers;
          const std::uint64_t own = claim_of(model, candidates.circles[i], phase / 3 + 1);
          int lost = 0;
          for (int k = 0; k < layers; ++k) {
            if (hits[k] < 0) continue;
            std::uint64_t& claim = claims[hits[k]];
            if (phase % 3 == 2) claim = hit_is_taken;
            lost += (phase % 3 == 0 ? claim == hit_is_taken : claim != own) ? 1 : 0;
          }
          if (lost > model.max_shared_hits) {
            if (phase % 3 == 0) verdict = Verdict::rejected;
          } else if (phase % 3 == 0) {
            for (int k = 0; k < layers; ++k) {
              if (hits[k] >= 0) Kokkos::atomic_fetch_max(claims + hits[k], own);
            }
          } else if (phase % 3 == 1) {
            verdict = Verdict::accepted;
            Kokkos::atomic_add(accepted, 1);
          }
        });
  }
}

void collect_tracks(Place place, const HitIndex& index, const Candidates& candidates,
                    Circle* circles, int* hits, int* count) {
  parallel_for(
      place, "tracks::hough::collect", candidates.count, KOKKOS_LAMBDA(Index i) {
        if (candidates.verdicts[i] != Verdict::accepted) return;
        const Index at = Kokkos::atomic_fetch_add(count, 1);
        circles[at] = candidates.circles[i];
        const int first = index.begin(circles[at].event);
        for (int k = 0; k < index.layers; ++k) {
          const int hit = candidates.hits[i * index.layers + k];
          hits[at * index.layers + k] = hit < 0 ? -1 : hit - first;
        }
      });
}

}  // namespace recko::tracks
