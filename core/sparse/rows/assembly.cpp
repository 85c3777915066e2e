#include "core/sparse/rows/assembly.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/progress.hpp"
#include "core/parallel/partition.hpp"
#include "core/sparse/rows/row_kernels.hpp"
#include "core/sparse/rows/row_order.hpp"

namespace recko {

Assembler::Assembler(const RowSource& source, const ColumnSpace& space, const Coding& coding,
                     double bytes_per_cost, int sets, Weights weights)
    : source_(source),
      image_(space.shape()),
      coding_(coding),
      image_size_(space.size()),
      bytes_per_cost_(bytes_per_cost),
      sets_(sets),
      weights_(std::move(weights)),
      workers_(host_threads()) {
  for_each_thread("sparse::assembly::prepare", [&](int thread) {
    Worker& worker = workers_[thread];
    worker.coder = std::make_unique<RowCoder>(space, coding);
    worker.sums = {Memory::host, "sparse::assembly::sums", sets * image_size_};
    worker.sums.zero();
    worker.weights.resize(Index{sets} * coding.lanes);
  });
}

void Assembler::add_to_sums(Index row, Worker& worker) const {
  weights_(row, worker.weights);
  with_coding(coding_, [&]<class C>(C) {
    for (Index set = 0; set < sets_; ++set) {
      WideOctet weights;
      for (int i = 0; i < 8; ++i) {
        weights[i] = worker.coder->scale() * worker.weights[set * C::lanes + i % C::lanes];
      }
      add_row_exactly<C>(worker.coder->parts(), weights, worker.sums.data() + set * image_size_);
    }
  });
}

CodedRows Assembler::code_rows(const RowList& list, Index begin, Index end, bool with_ends,
                               Worker& worker, Arena& arena) {
  CodedRows coded;
  RowCoder& coder = *worker.coder;
  const auto rows = std::span(list.rows).subspan(begin, end - begin);
  // Rows from a file are read; rows from a model are built.
  const Phase fetching = source_.sizes_are_exact() ? Phase::read : Phase::build;
  for_each_batch(
      source_, rows, cached_batch_entries, [&](Index first, std::span<const Index> batch) {
        Stopwatch watch;
        worker.buffer.clear();
        source_.read(batch, worker.buffer);
        worker.times[fetching] += watch.lap();
        PhaseTimes sample;
        for (Index i = 0; i < std::ssize(batch); ++i) {
          Stopwatch* timer = i % 16 == 0 ? &watch : nullptr;
          const double before = timer != nullptr ? timer->seconds() : 0;
          coder.code(worker.buffer.row(i), arena);
          const double between = timer != nullptr ? timer->seconds() : 0;
          if (sets_ > 0 && !coder.parts().empty()) add_to_sums(batch[i], worker);
          sample[Phase::build] += between - before;
          sample[Phase::sensitivity] += timer != nullptr ? timer->seconds() - between : 0;
          if (coder.parts().empty() || list.kept[begin + first + i] == 0) continue;
          arena.commit(coder.bytes());
          coded.add({batch[i], coder.scale()}, coder.parts());
          if (with_ends) coded.ends.push_back(find_ends(image_, worker.buffer.row(i).columns));
          worker.entries += coder.entries();
        }
        worker.times.add_shares(sample, watch.lap());
      });
  return coded;
}

void Assembler::stream(const RowList& list, Index begin, Index end, int subset, Layout& layout,
                       PhaseTimes& times) {
  // Pieces of equal size, so that the last is not a sliver.
  const Layout::PieceLimit limit = layout.piece_limit();
  const double cost = std::accumulate(list.costs.begin() + begin, list.costs.begin() + end, 0.0);
  const double piece_cost = cost / std::max(1.0, std::ceil(cost * bytes_per_cost_ / limit.bytes));
  const Index all_kept = std::count(list.kept.begin() + begin, list.kept.begin() + end, 1);
  const bool with_ends = layout.wants_ends(
      (cost / static_cast<double>(all_kept + 1) - RowList::row_cost) * bytes_per_cost_);
  for (Index first = begin, last = begin; first < end; first = last) {
    Index kept = 0;
    for (double size = 0; last < end && size <= piece_cost && kept < limit.rows; ++last) {
      size += list.costs[last];
      kept += list.kept[last];
    }
    const Stopwatch watch;
    const auto cuts = partition(std::span(list.costs).subspan(first, last - first), host_threads());
    std::vector<CodedRows> piece(workers_.size());
    for_each_thread("sparse::assembly::code", [&](int t) {
      piece[t] = code_rows(list, first + cuts[t], first + cuts[t + 1], with_ends, workers_[t],
                           layout.arena(t));
    });
    PhaseTimes sample;
    for (Worker& worker : workers_) sample += std::exchange(worker.times, {});
    times.add_shares(sample, watch.seconds());
    layout.add_piece(subset, std::move(piece), times);
    Progress::note("building the matrix", last - begin, end - begin);
  }
}

std::vector<double> Assembler::take_sums() {
  std::vector<double> total(sets_ * image_size_);
  for_each_range("sparse::assembly::sum", std::ssize(total), [&](Index begin, Index end) {
    for (Worker& worker : workers_) {
      double* own = worker.sums.data();
      for (Index i = begin; i < end; ++i) total[i] += std::exchange(own[i], 0.0);
    }
  });
  return total;
}

Index Assembler::entries_kept() const {
  Index entries = 0;
  for (const Worker& worker : workers_) entries += worker.entries;
  return entries;
}

}  // namespace recko
