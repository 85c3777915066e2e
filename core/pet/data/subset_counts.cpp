#include "core/pet/data/subset_counts.hpp"

#include <cmath>

#include "core/device/random.hpp"

namespace recko::pet {
namespace {

/// The counts that are to cross a typical voxel in each subset.
constexpr double crossings = 10;
constexpr Index most_drawn = 16384;

/// In random order. Each row comes up in proportion to its counts, and at most once for each.
std::vector<Index> drawn_rows(Index rows, const std::function<double(Index)>& counts_of_row,
                              double total, double unit) {
  Random random(13, 0);
  std::vector<Index> drawn =
      random.stratified(rows, counts_of_row, std::max(unit, total / most_drawn));
  random.shuffle(drawn);
  return drawn;
}

/// After n rows, the next meets voxels that have been crossed with the chance 1 - exp(-n / m).
/// Returns m.
double rows_to_cross_once(const RowSource& matrix, std::span<const Index> drawn, double ample) {
  std::vector<bool> crossed(matrix.columns());
  RowBuffer buffer;
  double estimate = 0;
  for (Index first = 0, end = 0; first < std::ssize(drawn); first = end) {
    end = std::min(std::ssize(drawn), first + 8 + first / 3);
    std::array<double, 2> met{};  // Of new voxels, and of crossed ones.
    for (const Index& row : drawn.subspan(first, end - first)) {
      buffer.clear();
      if (matrix.expected_entries(row) > 0) matrix.read(std::span(&row, 1), buffer);
      const auto [columns, values] = buffer.all();
      for (std::size_t i = 0; i < columns.size(); ++i)
        met[crossed[columns[i]] ? 1 : 0] += values[i];
      for (const std::uint32_t column : columns) crossed[column] = true;
    }
    if (met[0] + met[1] == 0) continue;
    const double chance = std::clamp(met[1] / (met[0] + met[1]), 0.01, 0.9);
    estimate = static_cast<double>(first + end) / 2 / -std::log1p(-chance);
    if (chance > 0.63 || (chance > 0.03 && estimate < ample)) break;
  }
  return estimate;
}

}  // namespace

std::vector<Index> SubsetNeeds::filled(std::span<const double> frame_counts, Index subsets) const {
  std::vector<Index> result;
  for (const double total : frame_counts) {
    const bool lacks = total > 0 && total < counts * static_cast<double>(subsets);
    result.push_back(lacks ? std::max<Index>(1, static_cast<Index>(total / counts)) : subsets);
  }
  return result;
}

SubsetNeeds subset_needs(const RowSource& matrix, const std::function<double(Index)>& counts_of_row,
                         double at_hand) {
  double total = 0;
  double filled = 0;
  double unit = 1;  // Data that are scaled, or have no noise, count in smaller steps.
  for (Index row = 0; row < matrix.rows(); ++row) {
    const double counts = counts_of_row(row);
    if (counts <= 0) continue;
    total += counts;
    ++filled;
    unit = std::min(unit, counts);
  }
  const double rows = std::ceil(
      crossings * rows_to_cross_once(matrix, drawn_rows(matrix.rows(), counts_of_row, total, unit),
                                     at_hand / (10 * crossings)));
  return {unit * rows, std::max<Index>(1, static_cast<Index>(filled / std::max(1.0, rows)))};
}

}  // namespace recko::pet
