#pragma once

#include "core/pet/scanner/pair_lines.hpp"

namespace recko::pet {

/// Crystals whose lines end above each other, at levels that all columns share.
struct Columns {
  std::vector<std::array<double, 2>> places;
  std::vector<double> levels_mm;
  std::vector<std::int32_t> crystals;  ///< [column][level], or -1.

  /// The levels, in either order, of which some crystals are near enough for a coincidence.
  std::vector<std::array<std::int32_t, 2>> level_pairs;

  /// False if no crystals of the two can be in coincidence.
  bool may_meet(const PairLines& lines, Index a, Index b) const;

  /// [column]: a crystal for each heading and module that it has.
  std::vector<std::vector<Index>> kinds;
};

/// Nothing unless there are several levels, and crystals fill most of their places.
std::optional<Columns> columns_of(const PairLines& lines);

}  // namespace recko::pet
