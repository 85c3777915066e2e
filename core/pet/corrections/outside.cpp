#include "core/pet/corrections/outside.hpp"

#include <numeric>

#include "core/base/sampling.hpp"
#include "core/pet/corrections/tables.hpp"
#include "core/pet/tracing/image_projector.hpp"

namespace recko::pet {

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
  const Index stride = divide_up(size, most_sampled);
  for (Index first = 0; first < size; first += stride) {
    const auto [bin, counts] = item(one_of_stretch(first, stride, size));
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
  ImageProjector projector(projection);
  const Index voxels = projection.grid.voxels();
  RowValues terms{std::vector<float>(data.counts.values.size()), data.counts.frames};
  std::vector<Index> batch;
  for (Index frame = 0; frame < data.frames(); ++frame) {
    projector.set_image(images.subspan(frame * voxels, voxels));
    const auto [begin, end] = data.rows_of(frame, rows);
    const Index step = std::clamp<Index>((end - begin) / (Index{8} * world.size()), 1, 1 << 21);
    for (Index first = begin + world.rank() * step; first < end; first += world.size() * step) {
      batch.resize(std::min(step, end - first));
      std::iota(batch.begin(), batch.end(), first);
      const std::vector<float> integrals = projector.project(batch);
      for (const Index row : batch)
        terms.values[frame % terms.frames * rows + row] = static_cast<float>(
            data.scale(frame) * data.factor(frame, row) * integrals[row - first]);
    }
  }
  world.sum(terms.values);
  MeasuredRows(nullptr, rows, 1).add(data.additive, RowTable(std::move(terms)));
}

}  // namespace recko::pet
