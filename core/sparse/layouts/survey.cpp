#include "core/sparse/layouts/survey.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/device/random.hpp"
#include "core/sparse/layouts/segments.hpp"
#include "core/sparse/layouts/slice.hpp"

namespace recko {

Survey::Survey(const RowSource& source, std::span<const Index> rows) {
  std::vector<Index> sizes(rows.size());
  for_each_range("sparse::survey::sizes", std::ssize(rows), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) sizes[i] = source.expected_entries(rows[i]);
  });
  double total = 0;
  for (const Index size : sizes) total += static_cast<double>(size);

  constexpr double draws = 128;
  const std::vector<Index> drawn =
      Random(0, 0).stratified(std::ssize(rows), [&](Index i) { return sizes[i]; }, total / draws);
  std::vector<Index> chosen;
  for (auto first = drawn.begin(); first != drawn.end();) {
    const auto end = std::upper_bound(first, drawn.end(), *first);
    chosen.push_back(rows[*first]);
    weights_.push_back(static_cast<double>(end - first) /
                       (draws * static_cast<double>(sizes[*first])));
    first = end;
  }
  source.read(chosen, sample_);
}

double Survey::entries_per_expected() const {
  double rate = 0;
  for (Index i = 0; i < sample_.rows(); ++i) {
    rate += weights_[i] * static_cast<double>(sample_.row(i).values.size());
  }
  return rate;
}

Survey::Bricks Survey::best_bricks(const Shape& image) const {
  // Cubes come first and win ties; runs in the columns' own order come last.
  constexpr std::array<Shape, 7> bricks{
      {{2, 2, 2}, {4, 2, 1}, {2, 4, 1}, {2, 1, 4}, {1, 2, 4}, {1, 1, 8}, {1, 1, 1}}};
  std::array<double, bricks.size()> blocks{};
  const auto nx = static_cast<std::uint32_t>(image[0]);
  const auto ny = static_cast<std::uint32_t>(image[1]);
  for_each_range("sparse::survey::bricks", bricks.size(), [&](Index begin, Index end) {
    for (Index b = begin; b < end; ++b) {
      const Shape& brick = bricks[b];
      const bool in_order = brick == Shape{1, 1, 1};
      const Grid lattice{
          {divide_up(nx, brick[0]), divide_up(ny, brick[1]), divide_up(image[2], brick[2])}};
      // Bricks that stick far out of a thin image would waste its memory.
      if (!in_order && 8 * lattice.voxels() > 2 * Grid{image}.voxels()) continue;
      const auto shift = [&](int axis) {
        return std::countr_zero(static_cast<unsigned>(brick[axis]));
      };
      std::vector<std::uint8_t> last_row(in_order ? lattice.voxels() / 8 + 1 : lattice.voxels());
      for (Index i = 0; i < sample_.rows(); ++i) {
        const auto stamp = static_cast<std::uint8_t>(i + 1);
        Index count = 0;
        for (const std::uint32_t column : sample_.row(i).columns) {
          const std::uint32_t line = column / nx;
          const Index block = in_order
                                  ? column / 8
                                  : lattice.voxel((column % nx) >> shift(0),
                                                  (line % ny) >> shift(1), (line / ny) >> shift(2));
          count += std::exchange(last_row[block], stamp) != stamp ? 1 : 0;
        }
        blocks[b] += weights_[i] * static_cast<double>(count);
      }
    }
  });
  Bricks best{{1, 1, 1}, 0};
  for (std::size_t b = 0; b < bricks.size(); ++b) {
    const double fill = blocks[b] > 0 ? entries_per_expected() / blocks[b] : 0;
    if (fill > 1.02 * best.entries_per_block) best = {bricks[b], fill};
  }
  return best;
}

Survey::Rates Survey::rates(const ColumnSpace& space, const Coding& coding) const {
  RowCoder coder(space, coding);
  Arena arena;
  Rates rates;
  const unsigned shift = coding.block == 8 ? 8 : 0;
  const auto tile = static_cast<std::uint32_t>(tile_blocks(coding));
  for (Index i = 0; i < sample_.rows(); ++i) {
    coder.code(sample_.row(i), arena);
    rates.entries += weights_[i] * static_cast<double>(coder.entries());
    for (const Part& part : coder.parts()) {
      Index segments = 1 + part.blocks / longest_segment(coding);
      for (std::uint32_t k = 1; k < part.blocks; ++k) {
        segments +=
            (part.headers[k] >> shift) / tile != (part.headers[k - 1] >> shift) / tile ? 1 : 0;
      }
      rates.blocks += weights_[i] * part.blocks;
      rates.values += weights_[i] * part.entries;
      rates.segments += weights_[i] * static_cast<double>(segments);
    }
  }
  return rates;
}

}  // namespace recko
