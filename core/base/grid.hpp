#pragma once

#include <algorithm>
#include <array>
#include <cmath>

#include "core/base/types.hpp"

namespace recko {

using Point = std::array<double, 3>;
using Shape = std::array<Index, 3>;

/// The most voxels that an image may have: column numbers take 31 bits, padding included.
inline constexpr Index max_voxels = Index{1} << 30;

/// A box of voxels, numbered with x fastest. All triples are in x, y, z order.
struct Grid {
  Shape shape{1, 1, 1};
  Point voxel_mm{1, 1, 1};
  Point origin_mm{0, 0, 0};  ///< The centre of the first voxel, from the centre of the scanner.

  static Grid centred(const Shape& shape, const Point& voxel_mm) {
    Grid grid{shape, voxel_mm, {}};
    for (int axis = 0; axis < 3; ++axis) grid.origin_mm[axis] -= grid.middle(axis);
    return grid;
  }

  Index voxels() const { return shape[0] * shape[1] * shape[2]; }
  constexpr Index voxel(Index x, Index y, Index z) const {
    return x + shape[0] * (y + shape[1] * z);
  }
  constexpr Shape indices(Index voxel) const {
    return {voxel % shape[0], voxel / shape[0] % shape[1], voxel / (shape[0] * shape[1])};
  }
  constexpr Point centre(const Shape& at) const {
    return {centre(0, static_cast<double>(at[0])), centre(1, static_cast<double>(at[1])),
            centre(2, static_cast<double>(at[2]))};
  }
  constexpr double centre(int axis, double i) const { return origin_mm[axis] + i * voxel_mm[axis]; }
  constexpr double extent(int axis) const {
    return static_cast<double>(shape[axis]) * voxel_mm[axis];
  }
  constexpr double low_edge(int axis) const { return centre(axis, -0.5); }
  double middle(int axis) const { return low_edge(axis) + extent(axis) / 2; }

  /// The voxel along an axis whose centre is nearest.
  Index nearest(int axis, double mm) const {
    return std::clamp<Index>(std::llround((mm - origin_mm[axis]) / voxel_mm[axis]), 0,
                             shape[axis] - 1);
  }

  /// Whether the sizes are positive and finite, and the voxels few enough to number.
  bool valid() const {
    double count = 1;
    for (int axis = 0; axis < 3; ++axis) {
      if (shape[axis] < 1 || !(voxel_mm[axis] > 0) || !std::isfinite(middle(axis))) return false;
      count *= static_cast<double>(shape[axis]);
    }
    return count <= max_voxels;
  }

  /// Whether two grids agree to a hundredth of a voxel, which allows for rounded headers.
  bool matches(const Grid& other) const {
    for (int axis = 0; axis < 3; ++axis) {
      const double slack = 0.01 * voxel_mm[axis];
      if (shape[axis] != other.shape[axis] || std::abs(extent(axis) - other.extent(axis)) > slack ||
          std::abs(middle(axis) - other.middle(axis)) > slack) {
        return false;
      }
    }
    return true;
  }
};

}  // namespace recko
