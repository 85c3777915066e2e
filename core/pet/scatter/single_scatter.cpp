#include "core/pet/scatter/single_scatter.hpp"

namespace recko::pet {
namespace {

constexpr float least_scattering_mu = 2e-4F;  // 2% of water's.

/// The centre of mu within a block keeps a point at the body's edge inside the body.
std::vector<ScatterPoint> points_of(const MuMap& map) {
  const Grid& grid = map.grid;
  const Grid blocks{
      {divide_up(grid.shape[0], 2), divide_up(grid.shape[1], 2), divide_up(grid.shape[2], 2)}};
  std::vector<ScatterPoint> points(blocks.voxels());
  for (Index voxel = 0; voxel < grid.voxels(); ++voxel) {
    const Shape at = grid.indices(voxel);
    ScatterPoint& point = points[blocks.voxel(at[0] / 2, at[1] / 2, at[2] / 2)];
    point.place = moved(point.place, map.values[voxel], grid.centre(at));
    point.area_mm2 += map.values[voxel];
  }
  std::erase_if(points,
                [](const ScatterPoint& point) { return point.area_mm2 < 8 * least_scattering_mu; });
  for (ScatterPoint& point : points) {
    point.place = moved({}, 1 / point.area_mm2, point.place);
    point.area_mm2 *= grid.voxel_mm[0] * grid.voxel_mm[1] * grid.voxel_mm[2];
  }
  return points;
}

}  // namespace

SingleScatter::SingleScatter(Place place, const CoarseDetectors& detectors, const MuMap& map,
                             const EnergyWindow& window, double tof_sigma_mm)
    : place_(place),
      detectors_(detectors),
      grid_(map.grid),
      mu_(memory_of(place), "pet::scatter::mu", map.values),
      spots_(memory_of(place), "pet::scatter::detectors", detectors.points()) {
  const std::vector<ScatterPoint> own = points_of(map);
  double radius_mm = 0;
  for (const ScatterPoint& point : own)
    radius_mm = std::max(radius_mm, std::hypot(point.place[0], point.place[1]));
  points_ = {memory_of(place), "pet::scatter::points", own};
  std::vector<ByAngle> by_angle;
  for (int i = 0; i < angle_nodes; ++i) {
    const double cosine = 2.0 * i / (angle_nodes - 1) - 1;
    const double kev = scattered_kev(annihilation_kev, cosine);
    const double chance =
        kev < window.least_kev() ? 0 : window.chance(kev) / window.chance(annihilation_kev);
    by_angle.push_back({static_cast<float>(chance * klein_nishina(annihilation_kev, cosine) /
                                           compton_cross_section(annihilation_kev)),
                        static_cast<float>(relative_attenuation(kev))});
  }
  by_angle_ = {memory_of(place), "pet::scatter::angles", by_angle};
  if (tof_sigma_mm == 0) return;
  // Three linear interpolations blur a time of flight by a variance of half a bin squared, which
  // stands for the resolution. Bins are wider only if they would not span the body.
  times_ = time_bins;
  const double length_mm = detectors.z_mm()[1] - detectors.z_mm()[0];
  time_mm_ = std::max({std::numbers::sqrt2 * tof_sigma_mm, 2 * radius_mm / (distance_bins - 1),
                       (radius_mm + length_mm / 4) / 10});
}

ScatterTable SingleScatter::simulate(std::span<const float> activity) const {
  const Memory memory = memory_of(place_);
  const Index count = detectors_.size();
  const Array<float> image(memory, "pet::scatter::activity", activity);
  const Array<Straight> straight(memory, "pet::scatter::straight", count * points());
  const Array<ByDistance> profiles(memory, "pet::scatter::profiles",
                                   times_ > 1 ? straight.size() : 0);
  Array<Scattered> scattered(memory, "pet::scatter::scattered", divide_up(count, 8) * points());
  scattered.zero();
  const auto time_mm = static_cast<float>(time_mm_);
  integrate_to_detectors(place_, {grid_, mu_.span(), image.span(), points_.span(), spots_.span(),
                                  time_mm, straight.span(), profiles.span(), scattered.span()});
  const Array<float> halves(memory, "pet::scatter::halves", count * count * times_);
  const PointSums work{straight.data(), profiles.data(), scattered.data(), by_angle_.data(),
                       points(),        count,           time_mm,          halves.data()};
  place_ == Place::host ? sum_points_on_host(work) : sum_points_on_device(work);
  ScatterTable table(place_, detectors_, times_, time_mm_);
  join_halves(place_, halves.span(), count, table.values().span());
  return table;
}

double SingleScatter::bytes_needed() const {
  const Index for_ray =
      sizeof(Straight) + sizeof(Scattered) / 8 + (times_ > 1 ? sizeof(ByDistance) : 0);
  return static_cast<double>(detectors_.size() *
                             (points() * for_ray + 8 * detectors_.size() * times_));
}

}  // namespace recko::pet
