#pragma once

#include <cstdint>
#include <vector>

#include "core/pet/scanner/lines.hpp"
#include "core/sparse/rows/row_source.hpp"

namespace recko::pet {

enum class SubsetRule {
  automatic,  ///< `views` for a sinogram, `mirrored` for another scanner, `rows` with no geometry.
  views,      ///< View mod subsets.
  rows,       ///< Rows dealt out evenly.
  mirrored,   ///< Views or rows dealt out together with their images in the scanner's mirrors.
  mirrored_if_known,  ///< `mirrored`, or `rows` with no geometry.
};

struct Subsets {
  std::vector<std::int32_t> of_row;  ///< -1 for a row that is known to be empty.
  int count = 1;                     ///< Those left with no rows are not counted.
};

/// With `lines` the result depends on the scanner alone: not on the grid, the model or whether the
/// matrix is stored.
Subsets assign_subsets(const RowSource& matrix, const Lines* lines, int count, SubsetRule rule);

}  // namespace recko::pet
