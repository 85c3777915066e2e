#pragma once

#include "core/pet/tracing/slab_window.hpp"

namespace recko::pet {

/// For each y, the first x within the field of view, and the end.
inline std::vector<std::array<std::int32_t, 2>> field_rows(const Grid& grid, double radius_mm) {
  std::vector<std::array<std::int32_t, 2>> rows;
  for (Index y = 0; y < grid.shape[1]; ++y) {
    const auto is_out = [&](Index x) {
      const Point centre = grid.centre({x, y, 0});
      return !within_radius(centre[0], centre[1], radius_mm);
    };
    auto& [begin, end] = rows.emplace_back(std::array{0, static_cast<std::int32_t>(grid.shape[0])});
    while (begin < end && is_out(begin)) ++begin;
    while (begin < end && is_out(end - 1)) --end;
  }
  return rows;
}

/// For an image without mirrors, with these steps along x, y and z.
inline FoldedAxes plain_axes(const Shape& shape, const Shape& strides) {
  FoldedAxes axes{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto last = static_cast<std::int32_t>(shape[axis] - 1);
    axes.along[axis] = {last, last, static_cast<std::int32_t>(strides[axis]), 0};
  }
  return axes;
}

}  // namespace recko::pet
