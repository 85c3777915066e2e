#include "core/pet/models/models.hpp"

#include "core/pet/models/ray_tracing.hpp"

namespace recko::pet {

Index BundleModel::expected_entries(Index row) const {
  const auto line = lines_.line(row);
  if (!line) return 0;
  Path path(*line);
  path.clip(grid_, 1e-3 * margin_ + spread_mm_).clip(fov_radius_mm_ + margin_ + spread_mm_);
  return rays_ * static_cast<Index>(std::ceil(path.length() * path.voxels_per_mm(grid_)));
}

void write_chords(const RayMatrix& matrix, Index row, const Grid& grid, RowBuffer& out) {
  const double radius = matrix.fov_radius_mm();
  thread_local std::vector<WeightedRay> bundle;
  bundle.clear();
  matrix.rays(row, bundle);
  for (const WeightedRay& ray : bundle) {
    trace(grid, Path(ray.line), [&](const Shape& at, double in, double leaves, double share) {
      const Point centre = grid.centre(at);
      if (within_radius(centre[0], centre[1], radius))
        out.add(grid.voxel(at[0], at[1], at[2]), ray.weight * share * (leaves - in));
    });
  }
}

}  // namespace recko::pet
