#include "core/pet/tracing/slab_cutter.hpp"

namespace recko::pet {
SlabCutter::SlabCutter(const RayMatrix& matrix, const Grid& grid, const ColumnSpace& space,
                       const Mirrors& mirrors)
    : matrix_(matrix),
      window_(grid, matrix.fov_radius_mm(), matrix.tof()),
      in_view_(space.cells()) {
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
  for (const WeightedRay& ray : rays)
    window_.cut(ray, [&](const SlabRay& part) { out.push_back(part); });
}

}  // namespace recko::pet
