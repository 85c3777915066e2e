#pragma once

#include "core/solvers/block.hpp"

namespace recko {

/// Row `targets[i]` of y gets row i of the matrix times x, for i in [first, end). x may be y, if no
/// row reads another's target.
struct RowWork {
  const Index* starts;
  const std::int32_t* indices;
  const double* values;
  const std::int32_t* targets;  ///< Null for the rows' own numbers.
  Index first;
  Index end;
  Index width;
  int parts;
  bool add;  ///< Whether y keeps what it has.
  const double* x;
  double* y;
};

/// The GPU's form, which runs anywhere.
void multiply_by_element(const RowWork& work, Place place);

/// The CPU's form, on this thread, taking the rows in order.
void multiply_in_order(const RowWork& work);

/// A matrix that is kept where its products run. Blocks must be as real or complex as it is.
class BlockMatrix {
 public:
  BlockMatrix() = default;
  BlockMatrix(Place place, const SparseMatrix& matrix, std::span<const std::int32_t> targets = {});

  Index rows() const { return starts_.size() - 1; }

  /// y = A x, and y += A x.
  void multiply(const Block& x, Block& y) const { run(0, rows(), false, x, y); }
  void multiply_add(const Block& x, Block& y) const { run(0, rows(), true, x, y); }

  /// Some of the rows, all at once, or on the host one after another.
  void run(Index first, Index end, bool add, const Block& x, Block& y) const;
  void run_in_order(const Block& x, Block& y) const {
    multiply_in_order(work(0, rows(), false, x, y));
  }

 private:
  RowWork work(Index first, Index end, bool add, const Block& x, Block& y) const;

  Array<Index> starts_;
  Array<std::int32_t> indices_;
  Array<double> values_;
  Array<std::int32_t> targets_;
};

}  // namespace recko
