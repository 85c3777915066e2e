#pragma once

#include "core/pet/image/warp.hpp"

namespace recko::pet {

/// How far apart two poses are: the root mean square of the distance between the places that they
/// give to the points of a sphere.
struct PoseGauge {
  Point centre_mm;
  double radius_mm;

  /// About the middle of a box, and half as wide as that.
  static PoseGauge of(const Grid& box) {
    return {{box.middle(0), box.middle(1), box.middle(2)},
            std::max({box.extent(0), box.extent(1), box.extent(2)}) / 2};
  }

  double distance(const Pose& a, const Pose& b) const;

  /// With the sum of the weights.
  WeightedPose mean(std::span<const WeightedPose> poses) const;

  /// The root mean square of their distances from that.
  double spread(std::span<const WeightedPose> poses) const;

  /// The means of clusters, which are halved until the poses are typically within `tolerance_mm` of
  /// theirs, or there are `most`.
  std::vector<WeightedPose> clustered(std::vector<WeightedPose> poses, double tolerance_mm,
                                      Index most) const;
};

/// At most `most` rows, each of which stands for a run of the table's that are close together.
PoseTable thinned(const PoseTable& table, const PoseGauge& gauge, Index most);

}  // namespace recko::pet
