#include "core/pet/tracing/matrix_free.hpp"

#include "core/pet/tracing/tracers.hpp"

namespace recko::pet {

void MatrixFree::set_rows(int subset, std::span<const Index> rows) {
  rows_[subset].resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) rows_[subset][i] = {rows[i], 1};
}

ColumnSpace matrix_free_space(const Shape& shape, const Mirrors& mirrors, int frames) {
  // Tracers number the elements in 31 bits.
  while (frames > 1 && frames * (shape[0] + 1) * (shape[1] + 1) * (shape[2] + 1) > max_voxels)
    frames /= 2;
  return {shape, {1, 1, 1}, mirrors, frames};
}

Mirrors matrix_free_mirrors(const Mirrors& mirrors) {
  Mirrors closure{0};
  for (const unsigned axis : {1U, 2U, 4U}) {
    if (std::ranges::count(mirrors, axis) == 0) continue;
    for (const unsigned old : Mirrors(closure)) closure.push_back(old | axis);
  }
  return closure;
}

Place matrix_free_place(const RowSource& matrix, bool gpu) {
  return gpu && rays_of(matrix) != nullptr ? Place::device : Place::host;
}

std::unique_ptr<MatrixFree> make_matrix_free(const Projection& projection, const ColumnSpace& space,
                                             const Mirrors& mirrors, int subsets, Place place) {
  std::optional<SlabCutter> cutter;
  const RayMatrix* rays = rays_of(projection.matrix);
  if (rays != nullptr && (place == Place::device || rays->tube() == nullptr))
    cutter.emplace(*rays, projection.grid, space, mirrors);
  if (place == Place::device && cutter)
    return make_device_tracer(std::move(*cutter), space, subsets);
  return make_host_tracer(projection.matrix, std::move(cutter), space, subsets);
}

Index matrix_free_batch(const ColumnSpace& space) {
  return std::clamp<Index>(space.size() / 4, 1 << 14, 1 << 21);
}

void add_back_projection(MatrixFree& projector, const ColumnSpace& space,
                         std::span<const Index> rows, const RowWeights& weights,
                         std::span<double> sums) {
  std::vector<float> values;
  while (!rows.empty()) {
    const auto batch = rows.first(std::min(std::ssize(rows), matrix_free_batch(space)));
    rows = rows.subspan(batch.size());
    values.assign(batch.size() * space.lanes(), 0);
    weights(batch, values);
    projector.set_rows(0, batch);
    projector.add_back(0, values, sums);
  }
}

}  // namespace recko::pet
