#pragma once

#include <span>

#include "core/device/array.hpp"
#include "core/pet/image/trilinear.hpp"

namespace recko::pet {

struct WarpKernel;

struct WeightedPose {
  Pose pose;
  double weight;
};

/// The point x of the image is at x + u(x). Beyond its grid, u is that of the nearest voxel.
struct DisplacementField {
  Grid grid;
  std::vector<float> mm;  ///< [axis][voxel]

  /// The largest along each axis.
  Point travel_mm() const;
};

/// The same for poses, and the points of a box.
Point travel_mm(const Grid& box, const Pose& pose);

/// With as many more voxels at both ends of each axis as cover these lengths.
Grid grown(Grid grid, const Point& margin_mm);

/// Carries each voxel of a plain image to its place in another grid, and shares it among the 8
/// voxels there. That keeps the image's sum, so tissue that is squeezed gets denser.
class Warp {
 public:
  /// With `continued`, the first and the last plane also stand for what lies beyond them.
  struct Grids {
    Grid from;
    Grid to;
    bool continued = false;
  };

  /// The weighted sum over some poses.
  Warp(Place place, const Grids& grids, std::span<const WeightedPose> poses);
  Warp(Place place, const Grids& grids, const DisplacementField& field);

  /// to = W from, for values that are not negative. Its sums do not depend on their order.
  void push(std::span<const float> from, std::span<float> to) const;

  /// from += factor * W^T to, which interpolates `to` wherever each voxel goes.
  void add_pulled(std::span<const float> to, float factor, std::span<float> from) const;

 private:
  WarpKernel kernel() const;

  Place place_;
  Grids grids_;
  int further_planes_ = 0;
  Array<IndexMap> maps_;
  Grid field_grid_;
  Array<float> field_;
  Array<float> evenness_;  // Takes out the beats between the two grids that stretching makes.
};

}  // namespace recko::pet
