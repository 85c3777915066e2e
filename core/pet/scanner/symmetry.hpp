#pragma once

#include <string>

#include "core/pet/scanner/lines.hpp"
#include "core/sparse/rows/column_space.hpp"

namespace recko::pet {

/// The mirrors of the scanner alone, and those that it shares with a grid.
Mirrors scanner_mirrors(const Lines& lines);
Mirrors shared_mirrors(const Lines& lines, const Grid& grid);

/// The members of `mirrors` that take every row with a line to a row of the same subset.
Mirrors mirrors_within_subsets(const Lines& lines, const Mirrors& mirrors,
                               std::span<const std::int32_t> subset_of_row);

/// "x, y, z" for all eight mirrors; "xy, z" for half a turn and the axial mirror.
std::string describe_mirrors(const Mirrors& mirrors);

/// A row's images under a set of mirrors. The lowest of them stands for them all.
class Orbits {
 public:
  /// With only the identity in `mirrors`, `lines` may be null.
  Orbits(const Lines* lines, Mirrors mirrors) : lines_(lines), mirrors_(std::move(mirrors)) {}

  const Mirrors& mirrors() const { return mirrors_; }
  int size() const { return static_cast<int>(mirrors_.size()); }

  /// The row that each mirror gives, or -1 if it is not measured or an earlier mirror gave it.
  std::array<Index, 8> of(Index row) const;

  Index lowest(Index row) const;

 private:
  const Lines* lines_;
  Mirrors mirrors_;
};

}  // namespace recko::pet
