#pragma once

#include <algorithm>

#include "core/pet/scanner/lines.hpp"

namespace recko::pet {

/// The points from + t * direction, with t in [begin, end] in mm.
struct Path {
  Point from{};
  Point direction{};
  double begin = 0;
  double end = 0;

  RECKO_KERNEL_FUNCTION explicit Path(const Line& line) : from(line.from) {
    for (int axis = 0; axis < 3; ++axis) direction[axis] = line.to[axis] - line.from[axis];
    end = std::sqrt(direction[0] * direction[0] + direction[1] * direction[1] +
                    direction[2] * direction[2]);
    for (double& part : direction) part = std::abs(part) > 1e-12 * end ? part / end : 0;
  }

  constexpr double length() const { return std::max(0.0, end - begin); }

  /// Keeps the part within `margin` of the grid.
  RECKO_KERNEL_FUNCTION Path& clip(const Grid& grid, double margin = 0) {
    for (int axis = 0; axis < 3; ++axis) {
      const double low = grid.low_edge(axis) - margin - from[axis];
      const double high = low + grid.extent(axis) + 2 * margin;
      if (direction[axis] != 0) {
        begin = std::max(begin, std::min(low / direction[axis], high / direction[axis]));
        end = std::min(end, std::max(low / direction[axis], high / direction[axis]));
      } else if (low > 0 || high < 0) {
        end = begin;
      }
    }
    return *this;
  }

  /// Keeps the part within `radius` of the scanner's axis.
  RECKO_KERNEL_FUNCTION Path& clip(double radius) {
    const double a = direction[0] * direction[0] + direction[1] * direction[1];
    const double b = from[0] * direction[0] + from[1] * direction[1];
    const double c = from[0] * from[0] + from[1] * from[1] - radius * radius;
    if (a == 0 || b * b <= a * c) {
      if (a != 0 || c > 0) end = begin;
      return *this;
    }
    const double root = std::sqrt(b * b - a * c);
    begin = std::max(begin, (-b - root) / a);
    end = std::min(end, (-b + root) / a);
    return *this;
  }

  /// How many voxels it enters in a mm, on average.
  double voxels_per_mm(const Grid& grid) const {
    double rate = 0;
    for (int axis = 0; axis < 3; ++axis) rate += std::abs(direction[axis]) / grid.voxel_mm[axis];
    return rate;
  }
};

/// Lengths below this part of a voxel are rounding, such as the chord through a corner.
inline constexpr double voxel_tolerance = 1e-7;

/// Calls visit(voxel, t_in, t_out) for each voxel that a path crosses. `voxel` has three indices.
/// These are Siddon's chords (Med. Phys. 12, 252, 1985), found by stepping from face to face.
template <class Visit>
RECKO_KERNEL_FUNCTION void walk(const Grid& grid, Path path, const Visit& visit) {
  if (path.clip(grid).length() == 0) return;
  Shape at{};
  Point leaves{};  // The t at which the path leaves the voxel along each axis.
  Point period{};
  for (int axis = 0; axis < 3; ++axis) {
    const double d = path.direction[axis];
    const double start = path.from[axis] - grid.low_edge(axis);
    const double index = std::floor((start + path.begin * d) / grid.voxel_mm[axis]);
    at[axis] = std::clamp<Index>(static_cast<Index>(index), 0, grid.shape[axis] - 1);
    const double face = static_cast<double>(at[axis] + (d > 0 ? 1 : 0)) * grid.voxel_mm[axis];
    leaves[axis] = d != 0 ? (face - start) / d : 1e300;
    period[axis] = d != 0 ? grid.voxel_mm[axis] / std::abs(d) : 0;
  }
  const double shortest =
      voxel_tolerance * std::min({grid.voxel_mm[0], grid.voxel_mm[1], grid.voxel_mm[2]});
  for (double t = path.begin;;) {
    const int across = leaves[1] < leaves[0] ? 1 : 0;
    const int axis = leaves[2] < leaves[across] ? 2 : across;
    const double next = std::min(leaves[axis], path.end);
    if (next - t > shortest) visit(at, t, next);
    t = next;
    at[axis] += path.direction[axis] > 0 ? 1 : -1;
    if (t >= path.end || at[axis] < 0 || at[axis] >= grid.shape[axis]) return;
    leaves[axis] += period[axis];
  }
}

/// Calls visit(path, share). A path that runs along a face between voxels is shared equally between
/// the two sides, so that mirrored paths give mirrored results.
template <class Visit>
RECKO_KERNEL_FUNCTION void for_each_side(const Grid& grid, const Path& path, const Visit& visit) {
  unsigned on_faces = 0;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (path.direction[axis] != 0) continue;
    const double index =
        (path.from[axis] - grid.low_edge(static_cast<int>(axis))) / grid.voxel_mm[axis];
    if (std::abs(index - std::round(index)) < voxel_tolerance) on_faces |= 1U << axis;
  }
  const double share = on_faces == 0 ? 1 : (on_faces & (on_faces - 1)) == 0 ? 0.5 : 0.25;
  for (unsigned sides = 0; sides <= on_faces; ++sides) {
    if ((sides & ~on_faces) != 0) continue;
    Path shifted = path;
    for (unsigned axis = 0; axis < 3; ++axis) {
      if (((on_faces >> axis) & 1U) == 0) continue;
      shifted.from[axis] += (((sides >> axis) & 1U) != 0 ? 0.5 : -0.5) * grid.voxel_mm[axis];
    }
    visit(shifted, share);
  }
}

/// Calls visit(voxel, t_in, t_out, share).
template <class Visit>
void trace(const Grid& grid, const Path& path, const Visit& visit) {
  for_each_side(grid, path, [&](const Path& side, double share) {
    walk(grid, side, [&](const Shape& at, double in, double out) { visit(at, in, out, share); });
  });
}

}  // namespace recko::pet
