#pragma once

#include <memory>

#include "core/sparse/rows/row_source.hpp"

namespace recko::bench {

/// Rows of 100 entries in random columns: no runs, no blocks and no locality.
std::unique_ptr<RowSource> scattered_matrix(Index rows, Index columns);

/// Rows of 100 entries in short runs near the diagonal, and `long_rows` rows with an entry in
/// every column.
std::unique_ptr<RowSource> skewed_matrix(Index rows, Index columns, Index long_rows);

}  // namespace recko::bench
