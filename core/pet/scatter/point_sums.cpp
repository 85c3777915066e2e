#include "core/pet/scatter/point_sums.hpp"

#include "core/device/runtime.hpp"
#include "core/sparse/rows/octet.hpp"

namespace recko::pet {
namespace {

Octet rates_of(const Straight& one, const Scattered& other, const ByAngle* by_angle) {
  const auto n =
      __builtin_convertvector(angle_node(one, load(other.way[0].data()), load(other.way[1].data()),
                                         load(other.way[2].data())),
                              OctetBits);
  const auto [chances, attenuations] = gather_pairs(by_angle, n);
  return one.rate * chances * load(other.area.data()) *
         transmission(attenuations * load(other.mu.data()));
}

using TimeSums = std::array<std::array<float, time_bins>, 8>;

void add_by_time(const ByDistance& parts, Octet rates, Octet times, TimeSums& sums) {
  static_assert(distance_bins == 15);
  const auto first = __builtin_convertvector(times, OctetBits);
  const Octet late = rates * (times - __builtin_convertvector(first, Octet));
  const Octet early = rates - late;
  const std::array own{load(&parts[1]), load(&parts[9]), load(parts.data()), load(&parts[8])};
  for (unsigned left = mask_of(rates > 0); left != 0; left &= left - 1) {
    const int lane = std::countr_zero(left);
    float* to = &sums[lane][first[lane]];
    store(to, load(to) + early[lane] * own[0] + late[lane] * own[2]);
    store(to + 8, load(to + 8) + early[lane] * own[1] + late[lane] * own[3]);
  }
}

template <int Times>
void sum_for(const PointSums& work, Index a, Index eighth) {
  Octet totals{};
  TimeSums sums{};
  const Scattered* others = work.scattered + eighth * work.points;
  for (Index point = 0, own = a * work.points; point < work.points; ++point, ++own) {
    const Straight& one = work.straight[own];
    if (one.rate == 0) continue;
    const Octet rates = rates_of(one, others[point], work.by_angle);
    totals += rates;
    if constexpr (Times > 1)
      add_by_time(work.profiles[own], rates,
                  furthest_time(one.mm - load(others[point].mm.data()), work.time_mm), sums);
  }
  for (Index lane = 0, b = 8 * eighth; lane < 8 && b < work.detectors; ++lane, ++b) {
    if (Times == 1) sums[lane][0] = totals[lane];
    std::copy_n(sums[lane].begin(), Times, work.halves + (a * work.detectors + b) * Times);
  }
}

}  // namespace

// A thread keeps the tables of its eight detectors in its cache.
void sum_points_on_host(const PointSums& work) {
  for_each_task("pet::scatter::sum", divide_up(work.detectors, 8), [&](Index eighth) {
    [[maybe_unused]] const FlushDenormals flush;
    for (Index a = 0; a < work.detectors; ++a)
      work.profiles != nullptr ? sum_for<time_bins>(work, a, eighth) : sum_for<1>(work, a, eighth);
  });
}

}  // namespace recko::pet
