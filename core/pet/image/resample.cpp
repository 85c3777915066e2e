#include "core/pet/image/resample.hpp"

#include <utility>

#include "core/device/runtime.hpp"

namespace recko::pet {

std::vector<float> resampled(const Grid& from, std::span<const float> values, const Grid& to) {
  Shape shape = from.shape;
  std::vector<float> result;
  for (int axis = 2; axis >= 0; --axis) {
    const Index old = std::exchange(shape[axis], to.shape[axis]);
    const Index inner = axis == 0 ? 1 : axis == 1 ? shape[0] : shape[0] * shape[1];
    const double width = to.voxel_mm[axis] / from.voxel_mm[axis];
    std::vector<float> next(shape[0] * shape[1] * shape[2]);
    for_each_range("pet::image::resample", std::ssize(next) / inner, [&](Index begin, Index end) {
      for (Index line = begin; line < end; ++line) {
        const double low = (to.low_edge(axis) - from.low_edge(axis)) / from.voxel_mm[axis] +
                           width * static_cast<double>(line % shape[axis]);
        for (auto k = static_cast<Index>(std::max(0.0, low));
             k < old && static_cast<double>(k) < low + width; ++k) {
          const auto at = static_cast<double>(k);
          const auto part =
              static_cast<float>((std::min(at + 1, low + width) - std::max(at, low)) / width);
          const float* source = &values[(line / shape[axis] * old + k) * inner];
          for (Index i = 0; i < inner; ++i) next[line * inner + i] += part * source[i];
        }
      }
    });
    result = std::move(next);
    values = result;
  }
  return result;
}

Grid grid_over(const Point& low_mm, const Point& high_mm, double voxel_mm) {
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    const double extent = high_mm[axis] - low_mm[axis];
    grid.shape[axis] = std::max<Index>(1, std::llround(extent / voxel_mm));
    grid.voxel_mm[axis] = extent / static_cast<double>(grid.shape[axis]);
    grid.origin_mm[axis] = low_mm[axis] + grid.voxel_mm[axis] / 2;
  }
  return grid;
}

Grid grid_over(const Grid& grid, double voxel_mm) {
  const Point low{grid.low_edge(0), grid.low_edge(1), grid.low_edge(2)};
  return grid_over(low, {low[0] + grid.extent(0), low[1] + grid.extent(1), low[2] + grid.extent(2)},
                   voxel_mm);
}

}  // namespace recko::pet
