#pragma once

#include "core/solvers/row_products.hpp"

namespace recko {

/// A^-1 = `after` U^-1 L^-1 `before`, where those two permute and scale. The triangles are stored
/// by rows, with their diagonals.
struct Factors {
  SparseMatrix before;
  SparseMatrix lower;
  SparseMatrix upper;
  SparseMatrix after;
};

/// A triangular solve in place, as a sequence of sparse products. Within a stage no row reads what
/// another writes, so its rows can all run at once.
///
/// Runs of rows that depend densely on each other form blocks, whose triangles are inverted. Blocks
/// are sorted into levels. A level has up to three stages: partial sums of long rows; the
/// right-hand side less all that earlier levels give; and the product with the inverses.
/// For levels, see Anderson and Saad, Int. J. High Speed Comput. 1, 73, 1989.
struct Schedule {
  SparseMatrix rows;  ///< Its columns past the triangle's are scratch rows. They are not sorted.
  std::vector<std::int32_t> targets;
  std::vector<Index> stages{0};  ///< The first row of each.
};

enum class Triangle { lower, upper };

/// Rows longer than `longest_row` are cut. Fails if the diagonal has a zero.
Schedule level_schedule(const SparseMatrix& matrix, Triangle triangle, Index longest_row);

/// Plain substitution, for one thread. Its rows must run in order.
Schedule substitution(const SparseMatrix& matrix, Triangle triangle);

/// Keeps the factors in `place`, and solves there for all vectors of a block together.
class TriangularSolver final : public Inverse {
 public:
  /// `in_order` is plain substitution on one host thread.
  TriangularSolver(Place place, Factors factors, bool in_order = false);

  void apply(const Block& b, Block& x) override;

  double analysis_seconds() const { return analysis_seconds_; }
  double copy_seconds() const { return copy_seconds_; }

 private:
  bool in_order_;
  BlockMatrix before_;
  BlockMatrix after_;
  std::array<BlockMatrix, 2> triangles_;
  std::array<std::vector<Index>, 2> stages_;
  Index work_rows_ = 0;
  Block work_;
  double analysis_seconds_ = 0;
  double copy_seconds_ = 0;
};

}  // namespace recko
