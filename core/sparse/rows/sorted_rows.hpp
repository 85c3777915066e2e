#pragma once

#include <memory>

#include "core/sparse/rows/row_sorter.hpp"

namespace recko {

/// Reads the rows of a source with their columns sorted and duplicates added up, for a file.
class SortedRows {
 public:
  explicit SortedRows(const RowSource& source);

  /// Rows [first, end), in a piece for each host thread.
  const std::vector<RowBuffer>& read(Index first, Index end);

 private:
  const RowSource& source_;
  std::vector<std::uint32_t> identity_;
  std::vector<std::unique_ptr<RowSorter>> sorters_;  // These are [thread].
  std::vector<RowBuffer> pieces_;
};

}  // namespace recko
