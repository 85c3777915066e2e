#pragma once

#include "core/nas/problem.hpp"
#include "core/sparse/csr/csr.hpp"

namespace recko::nas {

/// A = sum_i s_i v_i v_i^T + (0.1 - shift) I, with s_i = 0.1^(i/n), held as its sparse vectors v_i.
class CgMatrix {
 public:
  explicit CgMatrix(const Problem& problem);

  /// Ranges of rows with about as many entries each.
  std::vector<Index> cuts(int parts) const;

  /// Rows [begin, end), on the host and with rising columns.
  CsrOf<double> rows(Index begin, Index end) const;

 private:
  struct Entry {
    std::int32_t index;
    double value;
  };
  using Lists = std::vector<std::vector<Entry>>;

  void draw_vectors(std::uint64_t seed);

  template <class Add>
  void for_each_term(Index row, const Add& add) const;

  CgSize size_;
  Lists vectors_;  // The positions and values of each v_i.
  Lists users_;    // For each position p, the i whose v_i has it, with s_i v_i[p].
};

}  // namespace recko::nas
