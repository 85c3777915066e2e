#include "core/sparse/rows/sorted_rows.hpp"

#include <algorithm>
#include <numeric>

#include "core/base/progress.hpp"
#include "core/parallel/partition.hpp"

namespace recko {

/// Calls visit(i, sorter) for each listed row i, on the thread that sorted it.
template <class Visit>
void SortedRows::sort_rows(std::span<const Index> rows, const Visit& visit) const {
  std::vector<float> costs(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    costs[i] = static_cast<float>(source_.expected_entries(rows[i]) + 1);
  }
  const auto cuts = partition(costs, host_threads());
  for_each_thread("sparse::sorted_rows::sort", [&](int t) {
    RowBuffer buffer;
    const auto own = rows.subspan(cuts[t], cuts[t + 1] - cuts[t]);
    for_each_batch(source_, own, cached_batch_entries,
                   [&](Index first, std::span<const Index> batch) {
                     buffer.clear();
                     source_.read(batch, buffer);
                     for (Index i = 0; i < buffer.rows(); ++i) {
                       sorters_[t]->sort(buffer.row(i));
                       visit(cuts[t] + first + i, *sorters_[t]);
                     }
                   });
  });
}

SortedRows::SortedRows(const RowSource& source)
    : source_(source),
      identity_(source.columns()),
      sorters_(host_threads()),
      sizes_(source.rows()) {
  std::iota(identity_.begin(), identity_.end(), 0);
  for (auto& sorter : sorters_) sorter = std::make_unique<RowSorter>(identity_, source.columns());
  const Index step = source.rows() / 64 + 4096;
  for (Index first = 0; first < source.rows(); first += step) {
    std::vector<Index> some(std::min(step, source.rows() - first));
    std::iota(some.begin(), some.end(), first);
    sort_rows(some, [&](Index i, const RowSorter& sorter) {
      sizes_[first + i] = static_cast<std::uint32_t>(sorter.values().size());
    });
    Progress::note("counting the matrix's entries", first + std::ssize(some), source.rows());
  }
}

void SortedRows::read(std::span<const Index> rows, RowBuffer& out) const {
  std::vector<Index> starts{0};
  for (const Index row : rows) starts.push_back(starts.back() + sizes_[row]);
  out.reserve(starts.back());
  sort_rows(rows, [&](Index i, const RowSorter& sorter) {
    sorter.write_positions(0, std::ssize(sorter.blocks()), 0, out.columns() + starts[i]);
    std::ranges::copy(sorter.values(), out.values() + starts[i]);
  });
  for (const Index row : rows) {
    out.advance(sizes_[row]);
    out.end_row();
  }
}

}  // namespace recko
