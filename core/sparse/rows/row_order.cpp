#include "core/sparse/rows/row_order.hpp"

#include <algorithm>
#include <numeric>

namespace recko {
namespace {

using Voxel = std::array<float, 3>;

const Voxel& farthest(std::span<const Voxel> voxels, const Voxel& from) {
  return *std::ranges::max_element(voxels, {}, [&](const Voxel& v) {
    return std::abs(v[0] - from[0]) + std::abs(v[1] - from[1]) + std::abs(v[2] - from[2]);
  });
}

/// Halves the rows along the coordinate in which they differ most, as a k-d tree does.
void bisect(const std::vector<RowEnds>& ends, std::span<std::uint32_t> rows) {
  if (rows.size() <= 2) return;
  std::array<double, 6> sums{};
  std::array<double, 6> spreads{};
  for (const std::uint32_t row : rows) {
    for (int k = 0; k < 6; ++k) {
      sums[k] += ends[row][k];
      spreads[k] += double{ends[row][k]} * ends[row][k];
    }
  }
  for (int k = 0; k < 6; ++k) spreads[k] -= sums[k] * sums[k] / static_cast<double>(rows.size());
  const auto widest = std::ranges::max_element(spreads) - spreads.begin();
  const std::size_t half = rows.size() / 2;
  std::ranges::nth_element(rows, rows.begin() + half, {},
                           [&](std::uint32_t row) { return std::pair(ends[row][widest], row); });
  bisect(ends, rows.first(half));
  bisect(ends, rows.subspan(half));
}

}  // namespace

RowEnds find_ends(const Shape& image, std::span<const std::uint32_t> columns) {
  std::array<Voxel, 24> sample{};
  const auto nx = static_cast<std::uint32_t>(image[0]);
  const auto ny = static_cast<std::uint32_t>(image[1]);
  const auto voxels = std::span(sample).first(std::min(sample.size(), 2 + columns.size() / 32));
  for (std::size_t i = 0; i < voxels.size(); ++i) {
    const std::uint32_t column = columns[i * (columns.size() - 1) / (voxels.size() - 1)];
    const std::array at{column % nx, column / nx % ny, column / nx / ny};
    std::ranges::copy(at, voxels[i].begin());
  }
  Voxel a = farthest(voxels, voxels[0]);
  Voxel b = farthest(voxels, a);
  if (a[0] + a[1] > b[0] + b[1]) std::swap(a, b);
  return {a[0], a[1], a[2], b[0], b[1], b[2]};
}

std::vector<std::uint32_t> by_nearness(const std::vector<RowEnds>& ends) {
  std::vector<std::uint32_t> order(ends.size());
  std::iota(order.begin(), order.end(), 0);
  bisect(ends, order);
  return order;
}

CodedRows in_near_order(const CodedRows& coded) {
  CodedRows sorted;
  for (const std::uint32_t row : by_nearness(coded.ends))
    sorted.add(coded.rows[row], coded.parts_of(row));
  return sorted;
}

}  // namespace recko
