#include "core/pet/models/field.hpp"

#include "core/pet/models/ray_matrix.hpp"
#include "core/pet/models/ray_tracing.hpp"

namespace recko::pet {

bool Field::meets(const Line& line) const {
  const double margin = std::ranges::min(grid.voxel_mm) / 100;
  return Path(line).clip(grid, margin).clip(radius_mm + grid.voxel_mm[0] / 2).length() > 0;
}

bool Field::holds(const Point& point) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(point[axis] - grid.middle(axis)) > grid.extent(axis) / 2) return false;
  }
  return within_radius(point[0], point[1], radius_mm);
}

}  // namespace recko::pet
