#include "core/pet/data/subsets.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/device/runtime.hpp"
#include "core/pet/scanner/sinogram_lines.hpp"
#include "core/pet/scanner/symmetry.hpp"

namespace recko::pet {
namespace {

std::vector<std::int32_t> subsets_of_views(const SinogramLines& lines, int count, bool mirrored) {
  const Mirrors mirrors = mirrored ? scanner_mirrors(lines) : Mirrors{0};
  std::vector<std::int32_t> of_view(lines.sinogram().views, -1);
  int dealt = 0;
  for (Index view = 0; view < std::ssize(of_view); ++view) {
    if (of_view[view] >= 0) continue;
    for (const unsigned axes : mirrors) of_view[lines.mirror_view(view, axes)] = dealt % count;
    ++dealt;
  }
  return of_view;
}

/// Deals a row to each subset in turn. Each round starts at a random subset, or a period in the
/// rows, such as the crystals of a ring, would give each subset only some of the directions.
void deal_rows(const RowSource& matrix, const Lines* lines, bool mirrored, Subsets& subsets) {
  const Orbits orbits(lines, mirrored ? scanner_mirrors(*lines) : Mirrors{0});
  const std::uint64_t count = subsets.count;
  std::uint64_t dealt = 0;
  for (Index row = 0; row < matrix.rows(); ++row) {
    if (subsets.of_row[row] >= 0) continue;
    if (lines != nullptr ? !lines->line(row) : matrix.expected_entries(row) == 0) continue;
    const auto subset =
        static_cast<std::int32_t>((dealt + scramble(dealt / count) % count) % count);
    ++dealt;
    for (const Index image : orbits.of(row)) {
      if (image >= 0) subsets.of_row[image] = subset;
    }
  }
  // A stored matrix may have entries in rows that its scanner has no line for.
  for (Index row = 0; row < matrix.rows() && matrix.sizes_are_exact(); ++row) {
    if (subsets.of_row[row] < 0 && matrix.expected_entries(row) > 0) {
      subsets.of_row[row] = static_cast<std::int32_t>(dealt++ % count);
    }
  }
}

}  // namespace

Subsets assign_subsets(const RowSource& matrix, const Lines* lines, int count, SubsetRule rule) {
  const auto* sinogram = dynamic_cast<const SinogramLines*>(lines);
  if (rule == SubsetRule::views && sinogram == nullptr) {
    fail(Status::usage, "solver.subset_rule = \"views\" needs sinogram data");
  }
  if (rule == SubsetRule::mirrored && lines == nullptr) {
    fail(Status::usage, "solver.subset_rule = \"mirrored\" needs the scanner's geometry");
  }
  Subsets subsets{std::vector<std::int32_t>(matrix.rows(), count == 1 ? 0 : -1), count};
  if (count == 1) return subsets;
  if (sinogram != nullptr && rule != SubsetRule::rows) {
    const auto of_view = subsets_of_views(
        *sinogram, count, rule == SubsetRule::mirrored || rule == SubsetRule::mirrored_if_known);
    for_each_range("pet::subsets::by_view", matrix.rows(), [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row)
        subsets.of_row[row] = of_view[sinogram->bin(row).view];
    });
  } else {
    deal_rows(matrix, lines, lines != nullptr && rule != SubsetRule::rows, subsets);
  }
  // Both rules fill the first subsets first.
  subsets.count = std::max(1, std::ranges::max(subsets.of_row) + 1);
  return subsets;
}

}  // namespace recko::pet
