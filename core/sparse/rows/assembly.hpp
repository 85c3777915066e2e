#pragma once

#include <functional>
#include <vector>

#include "core/sparse/rows/projector.hpp"

namespace recko {

/// Rows of a source, in ascending order. Those not kept are only passed through.
struct RowList {
  static constexpr Index row_cost = 128;  ///< A row itself costs as much as this many entries.

  std::vector<Index> rows;
  std::vector<std::uint8_t> kept;
  std::vector<float> costs;  ///< Of iterating, in entries.

  void add(Index row, Index entries, bool keep) {
    rows.push_back(row);
    kept.push_back(keep ? 1 : 0);
    // Rows that are only passed through must still spread over the threads.
    costs.push_back(static_cast<float>(entries + row_cost) / (keep ? 1.0F : 64.0F));
  }
};

/// Streams rows from a source into layouts, on all host threads. On the way it sums
/// A^T weights over every row, kept or not, in double precision.
class Assembler {
 public:
  /// Fills in a row's weights: for each of `sets` images, one for each lane.
  using Weights = std::function<void(Index row, std::span<double> weights)>;

  /// `bytes_per_cost` says how much coded data to expect.
  Assembler(const RowSource& source, const ColumnSpace& space, const Coding& coding,
            double bytes_per_cost, int sets, Weights weights);

  /// Streams rows [begin, end) of the list into a subset.
  void stream(const RowList& list, Index begin, Index end, int subset, Layout& layout,
              PhaseTimes& times);

  /// The back projections since the last call, as [set][cell][lane].
  std::vector<double> take_sums();

  /// The entries of all kept rows so far.
  Index entries_kept() const;

 private:
  struct alignas(128) Worker {
    std::unique_ptr<RowCoder> coder;
    RowBuffer buffer;
    Array<double> sums;
    std::vector<double> weights;
    PhaseTimes times;
    Index entries = 0;
  };

  CodedRows code_rows(const RowList& list, Index begin, Index end, bool with_ends, Worker& worker,
                      Arena& arena);
  void add_to_sums(Index row, Worker& worker) const;

  const RowSource& source_;
  Shape image_;
  Coding coding_;
  Index image_size_;
  double bytes_per_cost_;
  int sets_;
  Weights weights_;
  std::vector<Worker> workers_;
};

}  // namespace recko
