#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

#include "core/base/types.hpp"

namespace recko::pet {

/// The crystals in each cell of a grid, in rising order.
struct CellLists {
  std::vector<std::int32_t> firsts;  ///< [cell]: into `members`, and the total at the end.
  std::vector<std::int32_t> members;

  /// `cells_of(crystal, visit)` calls `visit(cell)` for each cell that lists the crystal.
  template <class CellsOf>
  static CellLists of(Index cells, Index crystals, const CellsOf& cells_of) {
    std::vector<std::int32_t> firsts(cells + 1);
    for (Index i = 0; i < crystals; ++i) cells_of(i, [&](Index cell) { ++firsts[cell]; });
    std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
    std::vector<std::int32_t> members(firsts.back());
    for (auto i = static_cast<std::int32_t>(crystals); i-- > 0;)
      cells_of(i, [&](Index cell) { members[--firsts[cell]] = i; });
    return {std::move(firsts), std::move(members)};
  }
};

}  // namespace recko::pet
