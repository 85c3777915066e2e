#include "core/pet/motion/motion.hpp"

#include <map>
#include <numeric>

namespace recko::pet {
namespace {

/// More would change a frame's sensitivity, or its blur, by very little.
constexpr Index most_stays_for_lines = 128;
constexpr Index most_stays_for_warps = 32;

void widen_travel(Point& most, const Point& travel) {
  std::ranges::transform(most, travel, most.begin(), std::ranges::max);
}

/// `warp_of(grids)` moves no point further than `travel_of(box)`.
template <class Travel, class MakeWarp>
MuMap carried(const MuMap& map, const Travel& travel_of, const MakeWarp& warp_of) {
  const MuMap body = without_air(map);
  const Grid grid = grown(body.grid, travel_of(body.grid));
  const Memory memory = memory_of(best_place());
  const Array<float> values(memory, "pet::motion::map", grid.voxels());
  warp_of(Warp::Grids{body.grid, grid})
      .push(Array<float>(memory, "pet::motion::map", body.values).span(), values.span());
  return {grid, values.to_vector()};
}

}  // namespace

void Motion::weigh_poses(const Cuts& cuts, const Calibration& decay, const Grid& image) {
  std::vector<std::map<Index, double>> decays(cuts.frames);
  for (const Cut& cut : cuts.spans) {
    Index pose = table.at(cut.start_s);
    for (double time = cut.start_s; time < cut.end_s(); ++pose) {
      const double end =
          pose + 1 < table.size() ? std::min(cut.end_s(), table.start_s[pose + 1]) : cut.end_s();
      decays[cut.frame][pose] += decay.decayed_seconds({time, end - time});
      time = end;
    }
  }
  for (const auto& own : decays) {
    std::vector<WeightedPose> poses;
    double total = 0;
    for (const auto& [pose, seconds] : own) total += seconds;
    for (const auto& [pose, seconds] : own) {
      if (seconds > 0) poses.push_back({table.poses[pose], seconds / total});
    }
    if (poses.empty()) poses.push_back({{}, 1});
    stays.push_back(
        PoseGauge::of(image).clustered(std::move(poses), std::ranges::min(image.voxel_mm) / 20,
                                       moves_lines ? most_stays_for_lines : most_stays_for_warps));
  }
}

std::vector<Pose> Motion::undoing() const {
  std::vector<Pose> poses(moves_lines ? table.size() : 0);
  for (std::size_t i = 0; i < poses.size(); ++i) poses[i] = table.poses[i].inverse();
  return poses;
}

Point Motion::travel_mm(const Grid& box) const {
  Point most{};
  for (const DisplacementField& field : fields) widen_travel(most, field.travel_mm());
  for (const auto& poses : stays) {
    for (const WeightedPose& stay : poses) {
      widen_travel(most, pet::travel_mm(box, stay.pose));
      widen_travel(most, pet::travel_mm(box, stay.pose.inverse()));
    }
  }
  return most;
}

Warp Motion::warp(Index frame, Place place, const Warp::Grids& grids) const {
  if (!fields.empty()) return {place, grids, fields[frame % std::ssize(fields)]};
  if (stays.empty() || moves_lines) return {place, grids, std::array{WeightedPose{{}, 1}}};
  return {place, grids, stays[frame]};
}

MuMap Motion::map_in(Index frame, const MuMap& map) const {
  if (!stays.empty()) return moved_map(map, stays[frame]);
  return carried(
      map, [&](const Grid& box) { return travel_mm(box); },
      [&](const Warp::Grids& grids) { return warp(frame, best_place(), grids); });
}

MuMap Motion::mean_map(std::span<const double> counts, const MuMap& map) const {
  const double all = std::reduce(counts.begin(), counts.end());
  std::vector<WeightedPose> poses;
  for (std::size_t frame = 0; frame < stays.size(); ++frame) {
    for (const auto& [pose, weight] : stays[frame]) {
      if (counts[frame] > 0) poses.push_back({pose, weight * counts[frame] / all});
    }
  }
  if (!poses.empty())
    return moved_map(map, PoseGauge::of(map.grid).clustered(poses, 1, most_stays_for_warps));
  MuMap mean;
  for (Index frame = 0; frame < std::ssize(counts); ++frame) {
    const MuMap own = map_in(frame, map);
    mean.grid = own.grid;
    mean.values.resize(own.values.size());
    for (std::size_t j = 0; j < own.values.size(); ++j)
      mean.values[j] += static_cast<float>(counts[frame] / all) * own.values[j];
  }
  return mean;
}

MuMap moved_map(const MuMap& map, std::span<const WeightedPose> poses) {
  const auto travel_of = [&](const Grid& box) {
    Point most{};
    for (const WeightedPose& stay : poses) widen_travel(most, travel_mm(box, stay.pose));
    return most;
  };
  return carried(map, travel_of,
                 [&](const Warp::Grids& grids) { return Warp(best_place(), grids, poses); });
}

}  // namespace recko::pet
