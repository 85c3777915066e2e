#pragma once

#include "core/base/vectors.hpp"
#include "core/pet/models/ray_matrix.hpp"
#include "core/pet/models/ray_tracing.hpp"
#include "core/pet/tracing/slabs.hpp"

namespace recko::pet {

RECKO_KERNEL_FUNCTION SlabRay to_slabs(const Grid& grid, const Path& path, double weight,
                                       const TofAxis& tof) {
  // In voxels from the grid's corner, the path is start + t * rate.
  Point start{};
  Point rate{};
  int major = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double per_mm = 1 / grid.voxel_mm[axis];
    start[axis] = (path.from[axis] - grid.low_edge(axis)) * per_mm;
    rate[axis] = path.direction[axis] * per_mm;
    if (std::abs(rate[axis]) > std::abs(rate[major])) major = axis;
  }
  const double low = start[major] + (rate[major] > 0 ? path.begin : path.end) * rate[major];
  const double high = start[major] + (rate[major] > 0 ? path.end : path.begin) * rate[major];
  const auto size = static_cast<double>(grid.shape[major]);
  const double first = std::clamp(std::floor(low), 0.0, size - 1);
  const double last = std::clamp(std::ceil(high) - 1, first, size - 1);
  const double mm_per_slab = 1 / rate[major];

  SlabRay ray{};
  ray.axis = major;
  ray.first = static_cast<std::int32_t>(first);
  ray.slabs = static_cast<std::int32_t>(last - first + 1);
  ray.enters = static_cast<float>(std::max(0.0, low - first));
  ray.leaves = static_cast<float>(std::min(1.0, high - last));
  ray.length = static_cast<float>(weight * std::abs(mm_per_slab));
  ray.tof[1] = static_cast<float>(tof.direction[major] * grid.voxel_mm[major]);
  Shape corner{};
  corner[major] = ray.first;
  for (int k = 0; k < 2; ++k) {
    const int axis = (major + 1 + k) % 3;
    const double slope = rate[axis] * mm_per_slab;
    const double at = start[axis] + (first - start[major]) * slope;
    const bool backwards = slope < 0;
    ray.minor[k] = {
        static_cast<std::int64_t>(0x1p32 *
                                  (backwards ? static_cast<double>(grid.shape[axis]) - at : at)),
        static_cast<std::uint32_t>(std::min(0x1p32 * std::abs(slope) + 0.5, 0x1p32 - 1)),
        backwards ? 1 : 0};
    corner[axis] = backwards ? grid.shape[axis] - 1 : 0;
    ray.tof[2 + k] =
        static_cast<float>((backwards ? -1 : 1) * tof.direction[axis] * grid.voxel_mm[axis]);
  }
  ray.tof[0] = static_cast<float>(dot(tof.direction, grid.centre(corner)) - tof.offset);
  return ray;
}

/// Cuts rays down to a grid, a field of view and the reach of the time of flight, on the host or in
/// a kernel.
class SlabWindow {
 public:
  SlabWindow(const Grid& grid, double fov_radius_mm, const TofKernel* tof)
      : grid_(grid),
        radius_mm_(fov_radius_mm + norm(grid.voxel_mm)),
        reach_mm_(tof != nullptr ? tof->reach_mm() + norm(grid.voxel_mm) : 0) {}

  constexpr const Grid& grid() const { return grid_; }
  constexpr bool is_timed() const { return reach_mm_ > 0; }

  /// Calls visit(SlabRay) for what is left: once as a rule, and more for a ray along a face.
  template <class Visit>
  RECKO_KERNEL_FUNCTION void cut(const WeightedRay& ray, const Visit& visit) const {
    Path path(ray.line);
    if (const double rate = dot(ray.tof.direction, path.direction); std::abs(rate) > 0.1)
      keep_near(path, (ray.tof.offset - dot(ray.tof.direction, path.from)) / rate, std::abs(rate));
    cut(path, ray.weight, ray.tof, visit);
  }

  /// The same for an event, whose place is `tof_mm` from the middle of its line.
  template <class Visit>
  RECKO_KERNEL_FUNCTION void cut(const Line& line, double tof_mm, const Visit& visit) const {
    Path path(line);
    if (!(path.end > 0)) return;
    const double place = path.end / 2 + tof_mm;
    if (is_timed()) keep_near(path, place, 1);
    cut(path, 1, {path.direction, dot(path.direction, path.from) + place}, visit);
  }

 private:
  constexpr void keep_near(Path& path, double place, double rate) const {
    path.begin = std::max(path.begin, place - reach_mm_ / rate);
    path.end = std::min(path.end, place + reach_mm_ / rate);
  }

  template <class Visit>
  RECKO_KERNEL_FUNCTION void cut(Path& path, double weight, const TofAxis& tof,
                                 const Visit& visit) const {
    for_each_side(grid_, path.clip(radius_mm_), [&](Path side, double share) {
      if (side.clip(grid_).length() > 0) visit(to_slabs(grid_, side, share * weight, tof));
    });
  }

  Grid grid_;
  double radius_mm_;
  double reach_mm_;
};

/// Calls visit(element, value) for each entry of a ray, a slab at a time.
template <class Visit>
RECKO_KERNEL_FUNCTION void follow_slabs(const SlabRay& ray, const FoldedAxes& axes,
                                        const TofTable& tof, const Visit& visit) {
  const auto entry = [](std::int64_t at, float rate) {
    return SlabEntry<int, float>{
        static_cast<int>(at >> 32),
        (static_cast<float>(~static_cast<std::uint32_t>(at) >> 1U) + 0.5F) * rate};
  };
  const FoldedAxes turned = axes.from(ray.axis);
  const float a_rate = crossing_rate(ray.minor[0]);
  const float b_rate = crossing_rate(ray.minor[1]);
  std::int64_t a = ray.minor[0].start;
  std::int64_t b = ray.minor[1].start;
  for (int slab = 0; slab < ray.slabs; ++slab, a += ray.minor[0].step, b += ray.minor[1].step) {
    visit_pieces(
        ray, turned, slab, entry(a, a_rate), entry(b, b_rate),
        [](int whole) { return static_cast<float>(whole); },
        [&](int element, float part, float distance) {
          if (part <= least_slab_part) return;
          const float value = part * ray.length * (tof.values != nullptr ? tof(distance) : 1.0F);
          if (value > 0) visit(element, value);
        });
  }
}

}  // namespace recko::pet
