#pragma once

// Places between voxels, for kernels.

#include "core/pet/scanner/pose.hpp"

namespace recko::pet {

/// A place, in voxels from the centre of a grid's first.
using Indices = std::array<float, 3>;

/// From a place in one grid to where a pose takes it in another.
struct alignas(16) IndexMap {
  std::array<std::array<float, 4>, 3> rows;
  float weight;

  static IndexMap of(const Grid& from, const Pose& pose, const Grid& to, double weight = 1) {
    IndexMap map{{}, static_cast<float>(weight)};
    const Point origin = difference(pose(from.origin_mm), to.origin_mm);
    for (int i = 0; i < 3; ++i) {
      for (int k = 0; k < 3; ++k)
        map.rows[i][k] =
            static_cast<float>(pose.rotation[i][k] * from.voxel_mm[k] / to.voxel_mm[i]);
      map.rows[i][3] = static_cast<float>(origin[i] / to.voxel_mm[i]);
    }
    return map;
  }

  constexpr Indices operator()(const Indices& at) const {
    const auto along = [&](const std::array<float, 4>& row) {
      return row[0] * at[0] + row[1] * at[1] + row[2] * at[2] + row[3];
    };
    return {along(rows[0]), along(rows[1]), along(rows[2])};
  }
};

/// The shape of a plain image.
struct Lattice {
  std::array<int, 3> shape{};

  Lattice() = default;
  explicit Lattice(const Shape& sizes)
      : shape{static_cast<int>(sizes[0]), static_cast<int>(sizes[1]), static_cast<int>(sizes[2])} {}

  constexpr Index voxels() const { return Index{shape[0]} * shape[1] * shape[2]; }

  constexpr Indices indices(Index voxel) const {
    const int row = static_cast<int>(voxel) / shape[0];
    const int plane = row / shape[1];
    return {static_cast<float>(static_cast<int>(voxel) % shape[0]),
            static_cast<float>(row % shape[1]), static_cast<float>(plane)};
  }

  /// Within the box of the voxels' centres.
  constexpr Indices nearest(Indices at) const {
    for (int axis = 0; axis < 3; ++axis)
      at[axis] = std::clamp(at[axis], 0.0F, static_cast<float>(shape[axis] - 1));
    return at;
  }

  /// Calls visit(voxel, its part) for those of the 8 voxels around a place that there are.
  template <class Visit>
  RECKO_KERNEL_FUNCTION void around(const Indices& at, const Visit& visit) const {
    std::array<std::array<int, 2>, 3> index{};
    std::array<std::array<float, 2>, 3> parts{};
    for (int axis = 0; axis < 3; ++axis) {
      if (!(at[axis] > -1 && at[axis] < static_cast<float>(shape[axis]))) return;
      const float below = floorf(at[axis]);
      const auto low = static_cast<int>(below);
      const bool has_high = low + 1 < shape[axis];
      index[axis] = {low < 0 ? 0 : low, has_high ? low + 1 : low};
      parts[axis] = {low < 0 ? 0 : 1 - (at[axis] - below), has_high ? at[axis] - below : 0};
    }
    for (int k = 0; k < 4; ++k) {
      const int first = (index[2][k / 2] * shape[1] + index[1][k % 2]) * shape[0];
      const float part = parts[1][k % 2] * parts[2][k / 2];
      visit(first + index[0][0], parts[0][0] * part);
      visit(first + index[0][1], parts[0][1] * part);
    }
  }

  RECKO_KERNEL_FUNCTION float value(const float* image, const Indices& at) const {
    float sum = 0;
    around(at, [&](int voxel, float part) { sum += part * image[voxel]; });
    return sum;
  }
};

}  // namespace recko::pet
