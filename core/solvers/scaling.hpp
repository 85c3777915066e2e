#pragma once

#include "core/solvers/sparse_matrix.hpp"

namespace recko {

/// Powers of two that bring the largest entry of every row and column near 1. A symmetric matrix
/// stays so.
struct Scaling {
  std::vector<double> rows;
  std::vector<double> columns;
};

Scaling equilibrate(const SparseMatrix& matrix);

}  // namespace recko
