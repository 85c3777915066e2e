#include "core/pet/motion/pose_clusters.hpp"

#include <numeric>

namespace recko::pet {

double PoseGauge::distance(const Pose& a, const Pose& b) const {
  const Point way = difference(a(centre_mm), b(centre_mm));
  double square = dot(way, way);
  for (int row = 0; row < 3; ++row) {
    const Point turn = difference(a.rotation[row], b.rotation[row]);
    square += radius_mm * radius_mm / 3 * dot(turn, turn);
  }
  return std::sqrt(square);
}

WeightedPose PoseGauge::mean(std::span<const WeightedPose> poses) const {
  if (poses.size() == 1) return poses[0];
  const Quaternion first = poses[0].pose.quaternion();
  Quaternion sum{};
  Point place{};
  double total = 0;
  for (const auto& [pose, weight] : poses) {
    // A quaternion and its negative are the same rotation.
    const Quaternion q = pose.quaternion();
    const double side = std::inner_product(q.begin(), q.end(), first.begin(), 0.0);
    for (int i = 0; i < 4; ++i) sum[i] += std::copysign(weight, side) * q[i];
    place = moved(place, weight, pose(centre_mm));
    total += weight;
  }
  return {Pose::of(sum).taking(centre_mm, moved({}, 1 / total, place)), total};
}

double PoseGauge::spread(std::span<const WeightedPose> poses) const {
  const auto [middle, total] = mean(poses);
  double sum = 0;
  for (const auto& [pose, weight] : poses) sum += weight * std::pow(distance(pose, middle), 2);
  return std::sqrt(sum / total);
}

std::vector<WeightedPose> PoseGauge::clustered(std::vector<WeightedPose> poses, double tolerance_mm,
                                               Index most) const {
  const auto error_of = [&](std::span<const WeightedPose> some) {
    return mean(some).weight * std::pow(spread(some), 2);
  };
  const double allowed = mean(poses).weight * tolerance_mm * tolerance_mm;
  std::vector<std::span<WeightedPose>> clusters{poses};
  std::vector errors{error_of(poses)};
  while (std::ssize(clusters) < most && std::reduce(errors.begin(), errors.end()) > allowed) {
    const auto worst = std::ranges::max_element(errors) - errors.begin();
    const std::span<WeightedPose> whole = clusters[worst];
    const auto furthest_from = [&](const Pose& pose) {
      return std::ranges::max(whole, {}, [&](const auto& p) { return distance(p.pose, pose); })
          .pose;
    };
    const Pose one = furthest_from(mean(whole).pose);
    const Pose other = furthest_from(one);
    const auto rest = std::ranges::partition(
        whole, [&](const auto& p) { return distance(p.pose, one) < distance(p.pose, other); });
    if (rest.size() == whole.size()) break;
    clusters[worst] = whole.first(whole.size() - rest.size());
    errors[worst] = error_of(clusters[worst]);
    errors.push_back(error_of(clusters.emplace_back(whole.last(rest.size()))));
  }
  std::vector<WeightedPose> means(clusters.size());
  std::ranges::transform(clusters, means.begin(), [&](const auto& some) { return mean(some); });
  return means;
}

PoseTable thinned(const PoseTable& table, const PoseGauge& gauge, Index most) {
  PoseTable fewer = table;
  for (double tolerance_mm = 0.01; fewer.size() > most; tolerance_mm *= 1.3) {
    fewer = {};
    for (Index first = 0, end = 0; first < table.size(); first = end) {
      std::vector<WeightedPose> run;
      while (end < table.size() &&
             gauge.distance(table.poses[end], table.poses[first]) <= tolerance_mm)
        run.push_back({table.poses[end++], 1});
      fewer.add(table.start_s[first], gauge.mean(run).pose);
    }
  }
  return fewer;
}

}  // namespace recko::pet
