#include "core/pet/corrections/outside.hpp"

#include <numeric>

#include "core/base/hash.hpp"
#include "core/pet/corrections/tables.hpp"
#include "core/pet/models/ray_matrix.hpp"
#include "core/pet/models/ray_tracing.hpp"
#include "core/pet/tracing/matrix_free.hpp"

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

Grid grid_around(const Grid& inner, const Grid& whole) {
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    const double within = std::clamp(std::floor(inner.extent(axis) / whole.voxel_mm[axis] + 1e-6),
                                     1.0, static_cast<double>(inner.shape[axis]));
    const double voxel = inner.extent(axis) / within;
    const auto to_cover = [&](double mm) { return std::max(0.0, std::ceil(mm / voxel - 0.01)); };
    const double low = inner.low_edge(axis) - whole.low_edge(axis);
    const double below = to_cover(low);
    const double above = to_cover(whole.extent(axis) - inner.extent(axis) - low);
    grid.shape[axis] = static_cast<Index>(std::min(below + within + above, 0x1p31));
    grid.voxel_mm[axis] = voxel;
    grid.origin_mm[axis] = inner.low_edge(axis) + (0.5 - below) * voxel;
  }
  return grid;
}

CountsOutside counts_outside(const Field& inner, const Field& whole, const Lines& lines, Index size,
                             const std::function<CountedLine(Index)>& item) {
  constexpr Index most_sampled = 300000;
  CountsOutside sums;
  // One at random from each stretch, since an even stride could meet a sinogram's periods.
  const Index stride = divide_up(size, most_sampled);
  for (Index first = 0; first < size; first += stride) {
    const auto [bin, counts] =
        item(first + static_cast<Index>(scramble(first) % std::min(stride, size - first)));
    const auto line = counts != 0 ? lines.line(bin) : std::nullopt;
    if (!line) continue;
    sums.all += counts;
    if (inner.meets(*line) || !whole.meets(*line)) continue;
    sums.outside += counts;
    sums.variance += counts * counts;
  }
  return sums;
}

void add_counts_of(const Communicator& world, const Projection& projection,
                   std::span<const float> images, Measurement& data) {
  const Index rows = projection.matrix.rows();
  const ColumnSpace space = matrix_free_space(projection.grid.shape, {0}, 1);
  const auto projector = make_matrix_free(projection, space, {0}, 1,
                                          matrix_free_place(projection.matrix, gpu_in_use()));
  const Memory memory = memory_of(projector->place());
  RowValues terms{std::vector<float>(data.counts.values.size()), data.counts.frames};
  std::vector<float> folded(space.size());
  std::vector<Index> batch;
  for (Index frame = 0; frame < data.frames(); ++frame) {
    space.fold(FoldKind::image, images.subspan(frame * space.columns(), space.columns()), 0,
               folded);
    const Array<float> image(memory, "pet::outside::image", folded);
    const auto [begin, end] =
        data.groups ? data.groups->rows_of(frame) : std::array{Index{0}, rows};
    const Index step = std::clamp<Index>((end - begin) / (Index{8} * world.size()), 1, 1 << 21);
    for (Index first = begin + world.rank() * step; first < end; first += world.size() * step) {
      batch.resize(std::min(step, end - first));
      std::iota(batch.begin(), batch.end(), first);
      projector->set_rows(0, batch);
      const Array<float> sums(memory, "pet::outside::sums", std::ssize(batch));
      projector->forward(0, image.span(), sums.span());
      const std::vector<float> integrals = sums.to_vector();
      for (const Index row : batch)
        terms.values[frame % terms.frames * rows + row] = static_cast<float>(
            data.scale(frame) * data.factor(frame, row) * integrals[row - first]);
    }
  }
  world.sum(terms.values);
  MeasuredRows(nullptr, rows, 1).add(data.additive, RowTable(std::move(terms)));
}

}  // namespace recko::pet
