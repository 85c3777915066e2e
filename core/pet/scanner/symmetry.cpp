#include "core/pet/scanner/symmetry.hpp"

#include <algorithm>
#include <atomic>

#include "core/device/runtime.hpp"

namespace recko::pet {
namespace {

/// All products of the allowed mirrors, in the order that Mirrors asks for.
template <class Allowed>
Mirrors group_of(const Allowed& allowed) {
  Mirrors closure{0};
  for (unsigned axes = 1; axes < 8; ++axes) {
    const bool usable =
        std::ranges::count(closure, axes) == 0 &&
        std::ranges::all_of(closure, [&](unsigned old) { return allowed(old ^ axes); });
    if (!usable) continue;
    for (const unsigned old : Mirrors(closure)) closure.push_back(old ^ axes);
  }
  return closure;
}

}  // namespace

Mirrors scanner_mirrors(const Lines& lines) {
  return group_of([&](unsigned axes) { return lines.has_mirror(axes); });
}

Mirrors shared_mirrors(const Lines& lines, const Grid& grid) {
  unsigned off_centre = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (std::abs(grid.middle(axis)) > 1e-11 * grid.extent(axis)) off_centre |= 1U << axis;
  }
  return group_of(
      [&](unsigned axes) { return (axes & off_centre) == 0 && lines.has_mirror(axes); });
}

Mirrors mirrors_within_subsets(const Lines& lines, const Mirrors& mirrors,
                               std::span<const std::int32_t> subset_of_row) {
  std::atomic<unsigned> broken = 0;
  for_each_range("pet::symmetry::check_subsets", lines.rows(), [&](Index begin, Index end) {
    unsigned own = 0;
    for (Index row = begin; row < end; ++row) {
      if (subset_of_row[row] < 0) continue;
      for (const unsigned axes : mirrors) {
        if (axes == 0 || ((own >> axes) & 1U) != 0) continue;
        const Index image = lines.mirror_row(row, axes);
        if (image >= 0 && subset_of_row[image] != subset_of_row[row]) own |= 1U << axes;
      }
    }
    broken |= own;
  });
  return group_of([&](unsigned axes) {
    return std::ranges::count(mirrors, axes) == 1 && ((broken >> axes) & 1U) == 0;
  });
}

std::string describe_mirrors(const Mirrors& mirrors) {
  std::string text;
  for (std::size_t generator = 1; generator < mirrors.size(); generator *= 2) {
    if (!text.empty()) text += ", ";
    for (unsigned axis = 0; axis < 3; ++axis) {
      if (((mirrors[generator] >> axis) & 1U) != 0) text += "xyz"[axis];
    }
  }
  return text.empty() ? "none" : text;
}

std::array<Index, 8> Orbits::of(Index row) const {
  std::array<Index, 8> rows{row, -1, -1, -1, -1, -1, -1, -1};
  for (int m = 1; m < size(); ++m) {
    const Index image = lines_->mirror_row(row, mirrors_[m]);
    if (std::ranges::count(rows, image) == 0) rows[m] = image;
  }
  return rows;
}

Index Orbits::lowest(Index row) const {
  Index lowest = row;
  for (int m = 1; m < size(); ++m) {
    const Index image = lines_->mirror_row(row, mirrors_[m]);
    if (image >= 0) lowest = std::min(lowest, image);
  }
  return lowest;
}

}  // namespace recko::pet
