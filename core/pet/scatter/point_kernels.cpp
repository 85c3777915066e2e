#include "core/device/kokkos.hpp"
#include "core/pet/models/ray_tracing.hpp"
#include "core/pet/scatter/point_sums.hpp"

namespace recko::pet {
namespace {

struct Integrate {
  Grid grid;
  Vector<float> mu;
  Vector<float> activity;
  Vector<ScatterPoint> origins;
  Vector<Spot> spots;
  float time_mm;
  Vector<Straight> straight;    ///< [detector][point]
  Vector<ByDistance> profiles;  ///< The same, or empty.
  Vector<Scattered> scattered;  ///< [detector / 8][point]

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    const auto points = static_cast<Index>(origins.size());
    const Index detector = i / points;
    const Spot spot = spots(detector);
    const Path path({origins(i % points).place, {spot.place[0], spot.place[1], spot.place[2]}});
    float attenuation = 0;
    float emission = 0;
    ByDistance profile{};
    walk(grid, path, [&](const Shape& at, double in, double out) {
      const Index voxel = grid.voxel(at[0], at[1], at[2]);
      const float part = activity(voxel) * static_cast<float>(out - in);
      attenuation += mu(voxel) * static_cast<float>(out - in);
      emission += part;
      if (profiles.size() == 0) return;
      const float steps =
          fminf(static_cast<float>(in + out) / (2 * time_mm), distance_bins - 1.001F);
      const auto near = static_cast<int>(steps);
      profile[distance_bins - near] += part * (1 - (steps - static_cast<float>(near)));
      profile[distance_bins - near - 1] += part * (steps - static_cast<float>(near));
    });
    Straight own{{}, static_cast<float>(path.end), 0};
    Scattered& eight = scattered(detector / 8 * points + i % points);
    float cosine = 0;
    for (int axis = 0; axis < 3; ++axis) {
      eight.way[axis][detector % 8] = own.way[axis] = static_cast<float>(path.direction[axis]);
      cosine += own.way[axis] * spot.normal[axis];
    }
    // A point stands for a volume, so it is never nearer to a detector than about its radius.
    const float nearest = fmaxf(own.mm, static_cast<float>(grid.voxel_mm[0]));
    const float area = spot.height * spot.area(cosine) / (nearest * nearest);
    eight.mm[detector % 8] = own.mm;
    eight.area[detector % 8] = area;
    eight.mu[detector % 8] = attenuation;
    own.rate =
        static_cast<float>(origins(i % points).area_mm2) * area * emission * expf(-attenuation);
    straight(i) = own;
    if (profiles.size() == 0) return;
    for (float& part : profile) part = emission > 0 ? part / emission : 0;
    profiles(i) = profile;
  }
};

/// A thread sums over the points for one pair of detectors. Those of a warp share A.
template <int Times>
struct SumPoints {
  PointSums work;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    const Index a = i / work.detectors;
    const Index b = i % work.detectors;
    std::array<float, Times> sums{};
    for (Index point = 0; point < work.points; ++point) {
      const Straight one = work.straight[a * work.points + point];
      if (one.rate == 0) continue;
      const Scattered& other = work.scattered[b / 8 * work.points + point];
      const auto lane = static_cast<int>(b % 8);
      const ByAngle factors = work.by_angle[static_cast<int>(
          angle_node(one, other.way[0][lane], other.way[1][lane], other.way[2][lane]))];
      if (factors.chance == 0) continue;
      const float rate = one.rate * factors.chance * other.area[lane] *
                         transmission(factors.attenuation * other.mu[lane]);
      if constexpr (Times == 1) {
        sums[0] += rate;
      } else {
        const ByDistance& parts = work.profiles[a * work.points + point];
        const float at = furthest_time(one.mm - other.mm[lane], work.time_mm);
        const auto first = static_cast<int>(at);
        const float late = rate * (at - static_cast<float>(first));
        for (int j = 0; j <= distance_bins; ++j)
          sums[first + j] += (rate - late) * parts[j + 1] + late * parts[j];
      }
    }
    for (int j = 0; j < Times; ++j) work.halves[i * Times + j] = sums[j];
  }
};

struct JoinHalves {
  Vector<float> halves;
  Index detectors;
  Index times;
  Vector<float> table;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    const Index pair = i / times;
    table(i) = halves(i) + halves((pair % detectors * detectors + pair / detectors + 1) * times -
                                  1 - i % times);
  }
};

}  // namespace

void integrate_to_detectors(Place place, const PointRays& rays) {
  parallel_for(place, "pet::scatter::integrate", std::ssize(rays.straight),
               Integrate{rays.grid, view(rays.mu), view(rays.activity), view(rays.points),
                         view(rays.detectors), rays.time_mm, view(rays.straight),
                         view(rays.profiles), view(rays.scattered)});
}

void sum_points_on_device(const PointSums& work) {
  const Range<DeviceSpace> pairs(0, work.detectors * work.detectors);
  if (work.profiles != nullptr)
    return Kokkos::parallel_for("pet::scatter::sum", pairs, SumPoints<time_bins>{work});
  Kokkos::parallel_for("pet::scatter::sum", pairs, SumPoints<1>{work});
}

void join_halves(Place place, std::span<float> halves, Index detectors, std::span<float> table) {
  parallel_for(place, "pet::scatter::join", std::ssize(table),
               JoinHalves{view(halves), detectors, std::ssize(table) / (detectors * detectors),
                          view(table)});
  fence(place);
}

}  // namespace recko::pet
