#include "core/sparse/rows/sorted_rows.hpp"

#include <algorithm>
#include <numeric>

#include "core/parallel/partition.hpp"

namespace recko {

SortedRows::SortedRows(const RowSource& source)
    : source_(source),
      identity_(source.columns()),
      sorters_(host_threads()),
      pieces_(host_threads()) {
  std::iota(identity_.begin(), identity_.end(), 0);
  for (auto& sorter : sorters_) sorter = std::make_unique<RowSorter>(identity_, source.columns());
}

const std::vector<RowBuffer>& SortedRows::read(Index first, Index end) {
  std::vector<Index> rows(end - first);
  std::iota(rows.begin(), rows.end(), first);
  std::vector<float> costs(rows.size());
  std::ranges::transform(rows, costs.begin(), [&](Index row) {
    return static_cast<float>(source_.expected_entries(row) + 1);
  });
  const auto cuts = partition(costs, host_threads());
  for_each_thread("sparse::sorted_rows::sort", [&](int t) {
    RowBuffer buffer;
    RowBuffer& out = pieces_[t];
    RowSorter& sorter = *sorters_[t];
    out.clear();
    const auto own = std::span(rows).subspan(cuts[t], cuts[t + 1] - cuts[t]);
    for_each_batch(source_, own, cached_batch_entries, [&](Index, std::span<const Index> batch) {
      buffer.clear();
      source_.read(batch, buffer);
      for (Index i = 0; i < buffer.rows(); ++i) {
        sorter.sort(buffer.row(i));
        out.reserve(std::ssize(sorter.values()));
        sorter.write_positions(0, std::ssize(sorter.blocks()), 0, out.columns());
        std::ranges::copy(sorter.values(), out.values());
        out.advance(std::ssize(sorter.values()));
        out.end_row();
      }
    });
  });
  return pieces_;
}

}  // namespace recko
