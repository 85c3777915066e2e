#include "core/pet/models/derived_rows.hpp"

#include "core/base/vectors.hpp"
#include "core/pet/models/ray_tracing.hpp"

namespace recko::pet {

DerivedRows::DerivedRows(const RowSource& base, const Lines& lines, const Grid& grid, Index rows,
                         std::function<Origin(Index)> origin, std::optional<TofKernel> kernel)
    : base_(base),
      rays_(rays_of(base)),
      lines_(lines),
      grid_(grid),
      rows_(rows),
      origin_(std::move(origin)),
      kernel_(std::move(kernel)) {}

std::optional<Line> DerivedRows::line_of(const Origin& origin) const {
  const auto line = lines_.line(origin.row);
  if (!line || origin.move == nullptr) return line;
  return Line{(*origin.move)(line->from), (*origin.move)(line->to)};
}

TofAxis DerivedRows::axis_of(const Origin& origin) const {
  const Line line = line_of(origin).value_or(Line{});
  const Point direction = unit(difference(line.to, line.from));
  return {direction, (dot(direction, line.from) + dot(direction, line.to)) / 2 + origin.tof_mm};
}

Index DerivedRows::expected_entries(Index row) const {
  const Origin origin = origin_(row);
  Index whole = origin.move == nullptr ? base_.expected_entries(origin.row) : 1;
  if ((!kernel_ && origin.move == nullptr) || whole == 0) return whole;
  const auto line = line_of(origin);
  if (!line) return 0;
  Path path(*line);
  const double place = path.end / 2 + origin.tof_mm;
  const double length = path.clip(grid_, norm(grid_.voxel_mm)).length();
  if (origin.move != nullptr)
    whole += static_cast<Index>(rays_->rays_in_row() * length * path.voxels_per_mm(grid_));
  if (!kernel_) return whole;
  const double within = std::min(path.end, place + kernel_->reach_mm()) -
                        std::max(path.begin, place - kernel_->reach_mm());
  return 1 + (within > 0 ? static_cast<Index>(static_cast<double>(whole) * within / length) : 0);
}

void DerivedRows::read_untimed(Index row, const Origin& origin, RowBuffer& out) const {
  if (origin.move == nullptr) return base_.read(std::span(&origin.row, 1), out);
  write_chords(*this, row, grid_, out);
  out.end_row();
}

void DerivedRows::read(std::span<const Index> rows, RowBuffer& out) const {
  thread_local RowBuffer whole;
  const auto across = static_cast<std::uint32_t>(grid_.shape[0]);
  const auto down = static_cast<std::uint32_t>(grid_.shape[1]);
  for (const Index row : rows) {
    const Origin origin = origin_(row);
    if (!kernel_) {
      read_untimed(row, origin, out);
      continue;
    }
    whole.clear();
    read_untimed(row, origin, whole);
    const TofAxis axis = axis_of(origin);
    const TofTable table = kernel_->table();
    const auto [columns, values] = whole.all();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const std::uint32_t line = columns[i] / across;
      const Point centre = grid_.centre({columns[i] % across, line % down, line / down});
      const float weight = table(static_cast<float>(dot(axis.direction, centre) - axis.offset));
      if (weight > 0) out.add(columns[i], weight * values[i]);
    }
    out.end_row();
  }
}

void DerivedRows::rays(Index row, std::vector<WeightedRay>& out) const {
  const Origin origin = origin_(row);
  const std::size_t first = out.size();
  rays_->rays(origin.row, out);
  for (std::size_t i = first; i < out.size() && origin.move != nullptr; ++i)
    out[i].line = {(*origin.move)(out[i].line.from), (*origin.move)(out[i].line.to)};
  if (!kernel_) return;
  const TofAxis axis = axis_of(origin);
  for (std::size_t i = first; i < out.size(); ++i) out[i].tof = axis;
}

}  // namespace recko::pet
