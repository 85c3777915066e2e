#include "core/pet/tracing/slab_cutter.hpp"

#include "core/base/vectors.hpp"
#include "core/device/runtime.hpp"
#include "core/pet/models/ray_tracing.hpp"

namespace recko::pet {
namespace {

SlabRay to_slabs(const Grid& grid, const Path& path, double weight, const TofAxis& tof) {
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
  const auto [low, high] =
      std::minmax({start[major] + path.begin * rate[major], start[major] + path.end * rate[major]});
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

}  // namespace

SlabCutter::SlabCutter(const RayMatrix& matrix, const Grid& grid, const ColumnSpace& space,
                       const Mirrors& mirrors)
    : matrix_(matrix), grid_(grid), in_view_(space.cells()) {
  Grid folded = grid;
  Index stride = space.lanes();
  for (unsigned axis = 0; axis < 3; ++axis) {
    const Index twist = std::ranges::find(mirrors, 1U << axis) - mirrors.begin();
    if (twist < std::ssize(mirrors)) folded.shape[axis] = divide_up(grid.shape[axis], 2);
    axes_.along[axis] = {static_cast<std::int32_t>(grid.shape[axis] - 1),
                         static_cast<std::int32_t>(folded.shape[axis] - 1),
                         static_cast<std::int32_t>(stride), static_cast<std::int32_t>(twist)};
    stride *= folded.shape[axis];
  }
  const Index plane = folded.shape[0] * folded.shape[1];
  for (Index cell = 0; cell < plane; ++cell) {
    const Point centre = folded.centre(folded.indices(cell));
    in_view_[cell] = within_radius(centre[0], centre[1], matrix.fov_radius_mm()) ? 1 : 0;
  }
  for (Index z = 1; z < folded.shape[2]; ++z)
    std::copy_n(in_view_.begin(), plane, in_view_.begin() + z * plane);
}

void SlabCutter::cut(Index row, std::vector<SlabRay>& out) const {
  thread_local std::vector<WeightedRay> rays;
  rays.clear();
  matrix_.rays(row, rays);
  const double margin = norm(grid_.voxel_mm);
  for (const WeightedRay& ray : rays) {
    Path path(ray.line);
    path.clip(matrix_.fov_radius_mm() + margin);
    if (const double rate = dot(ray.tof.direction, path.direction); std::abs(rate) > 0.1) {
      const double place = (ray.tof.offset - dot(ray.tof.direction, path.from)) / rate;
      const double reach = (tof()->reach_mm() + margin) / std::abs(rate);
      path.begin = std::max(path.begin, place - reach);
      path.end = std::min(path.end, place + reach);
    }
    for_each_side(grid_, path, [&](Path side, double share) {
      if (side.clip(grid_).length() > 0)
        out.push_back(to_slabs(grid_, side, share * ray.weight, ray.tof));
    });
  }
}

}  // namespace recko::pet
