#pragma once

#include <memory>

#include "core/sparse/rows/row_sorter.hpp"

namespace recko {

/// Another source with its columns sorted, duplicates added up and sizes exact, for writing to a
/// file. It counts the entries in a first sweep. One thread calls read(), which then uses them all.
class SortedRows final : public RowSource {
 public:
  explicit SortedRows(const RowSource& source);

  Index rows() const override { return source_.rows(); }
  Index columns() const override { return source_.columns(); }
  Index expected_entries(Index row) const override { return sizes_[row]; }
  bool sizes_are_exact() const override { return true; }
  void read(std::span<const Index> rows, RowBuffer& out) const override;

 private:
  template <class Visit>
  void sort_rows(std::span<const Index> rows, const Visit& visit) const;

  const RowSource& source_;
  std::vector<std::uint32_t> identity_;
  std::vector<std::unique_ptr<RowSorter>> sorters_;  // [thread]
  std::vector<std::uint32_t> sizes_;
};

}  // namespace recko
