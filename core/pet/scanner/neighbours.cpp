#include "core/pet/scanner/neighbours.hpp"

#include "core/base/vectors.hpp"

namespace recko::pet {

std::array<Point, 3> frame_of(const Crystal& crystal) {
  const Point side = cross({0, 0, 1}, crystal.axis);
  const Point across = norm(side) > 1e-6 ? unit(side) : Point{1, 0, 0};
  return {across, cross(crystal.axis, across), crystal.axis};
}

NearCrystals::NearCrystals(const std::vector<Crystal>& crystals, double usual_mm)
    : crystals_(crystals) {
  for (int axis = 0; axis < 3; ++axis) {
    const auto [low, high] =
        std::ranges::minmax(crystals, {}, [&](const Crystal& c) { return c.centre[axis]; });
    const double extent = high.centre[axis] - low.centre[axis];
    grid_.origin_mm[axis] = low.centre[axis];
    grid_.voxel_mm[axis] = std::max({usual_mm, extent / 128, 1e-6});
    grid_.shape[axis] = static_cast<Index>(extent / grid_.voxel_mm[axis]) + 1;
  }
  lists_ = CellLists::of(grid_.voxels(), std::ssize(crystals), [&](Index i, const auto& visit) {
    const Point& at = crystals[i].centre;
    visit(grid_.voxel(cell(0, at[0]), cell(1, at[1]), cell(2, at[2])));
  });
}

Index NearCrystals::cell(int axis, double mm) const {
  return static_cast<Index>(std::clamp((mm - grid_.origin_mm[axis]) / grid_.voxel_mm[axis], 0.0,
                                       static_cast<double>(grid_.shape[axis] - 1)));
}

void NearCrystals::find(const Point& point, double distance_mm, std::vector<Index>& found) const {
  const auto low = [&](int axis) { return cell(axis, point[axis] - distance_mm); };
  const auto high = [&](int axis) { return cell(axis, point[axis] + distance_mm); };
  found.clear();
  for (Index z = low(2); z <= high(2); ++z) {
    for (Index y = low(1); y <= high(1); ++y) {
      const Index end = lists_.firsts[grid_.voxel(high(0), y, z) + 1];
      for (Index i = lists_.firsts[grid_.voxel(low(0), y, z)]; i < end; ++i) {
        const Point way = difference(crystals_[lists_.members[i]].centre, point);
        if (dot(way, way) <= distance_mm * distance_mm) found.push_back(lists_.members[i]);
      }
    }
  }
}

}  // namespace recko::pet
