#include "core/pet/photons/crystal_cells.hpp"

#include "core/pet/scanner/cell_lists.hpp"

namespace recko::pet {
namespace {

Point corner_of(const CrystalBox& box, double side) {
  return moved(box.centre, side,
               {box.reach({1, 0, 0}), box.reach({0, 1, 0}), box.reach({0, 0, 1})});
}

/// Cells of about two crystals across.
Grid cells_around(const std::vector<CrystalBox>& boxes) {
  Point low = boxes[0].centre;
  Point high = low;
  for (const CrystalBox& box : boxes) {
    std::ranges::transform(low, corner_of(box, -1), low.begin(), std::ranges::min);
    std::ranges::transform(high, corner_of(box, 1), high.begin(), std::ranges::max);
  }
  const Point extent = difference(high, low);
  const double size = std::max(4 * boxes[0].half[0], std::ranges::max(extent) / 128);
  Grid grid{{}, {size, size, size}, moved(low, size / 2, {1, 1, 1})};
  for (int axis = 0; axis < 3; ++axis)
    grid.shape[axis] = static_cast<Index>(extent[axis] / size) + 1;
  return grid;
}

template <class Visit>
void for_each_cell(const Grid& grid, const CrystalBox& box, const Visit& visit) {
  const auto cell_of = [&](const Point& point) {
    Shape at{};
    for (int axis = 0; axis < 3; ++axis)
      at[axis] = std::clamp<Index>(
          static_cast<Index>((point[axis] - grid.low_edge(axis)) / grid.voxel_mm[axis]), 0,
          grid.shape[axis] - 1);
    return at;
  };
  const Shape low = cell_of(corner_of(box, -1));
  const Shape high = cell_of(corner_of(box, 1));
  for (Index z = low[2]; z <= high[2]; ++z) {
    for (Index y = low[1]; y <= high[1]; ++y) {
      for (Index x = low[0]; x <= high[0]; ++x) visit(grid.voxel(x, y, z));
    }
  }
}

}  // namespace

CrystalCells::CrystalCells(Place place, const CrystalTable& table) {
  std::vector<CrystalBox> boxes(table.crystals.begin(), table.crystals.end() - table.clusters);
  view_.free_path_mm = table.crystals[0].depth_mm > 0 ? 1 / table.attenuation_per_mm : 0;
  view_.inner_mm = 1e7;
  for (CrystalBox& box : boxes) {
    box.half[2] = std::max(box.half[2], 1e-3);
    const double radius = std::hypot(box.centre[0], box.centre[1]);
    view_.inner_mm = std::clamp(radius - norm(box.half), 0.0, view_.inner_mm);
    view_.outer_mm = std::max(view_.outer_mm, radius + norm(box.half));
  }
  view_.cells = cells_around(boxes);
  const auto [firsts, members] = CellLists::of(
      view_.cells.voxels(), std::ssize(boxes),
      [&](Index i, const auto& visit) { for_each_cell(view_.cells, boxes[i], visit); });
  boxes_ = {memory_of(place), "pet::photons::boxes", boxes};
  firsts_ = {memory_of(place), "pet::photons::firsts", firsts};
  members_ = {memory_of(place), "pet::photons::members", members};
  view_.boxes = boxes_.data();
  view_.firsts = firsts_.data();
  view_.members = members_.data();
}

}  // namespace recko::pet
