#pragma once

#include "core/device/array.hpp"
#include "core/solvers/sparse_matrix.hpp"

namespace recko {

/// Powers of two that bring the largest entry of every row and column near 1. A symmetric matrix
/// stays so.
struct Scaling {
  std::vector<double> rows;
  std::vector<double> columns;
};

Scaling equilibrate(const SparseMatrix& matrix);

/// What a residual is judged by. The backward error of x is the largest, over rows i and units u,
/// of
///   |b - A x|_i / (sum_j |a_ij| / u_j * max_j u_j |x_j|),
/// so no row can hide behind a larger one. With u_j = 1, a row's scale has no effect at all; with
/// the largest entry of column j, a column's has none; and the root of that undoes a symmetric
/// scaling. The componentwise error of Oettli and Prager would need no units, but an iteration
/// cannot reach it where the solution fades away.
struct Units {
  static constexpr int count = 3;

  Units(Place place, const SparseMatrix& matrix);

  Array<double> columns;  ///< u_j, as [j][unit].
  Array<double> rows;     ///< 1 / sum_j (|a_ij| / u_j), as [i][unit].
};

}  // namespace recko
