#pragma once

#include "core/solvers/inverse.hpp"
#include "core/solvers/row_products.hpp"
#include "core/solvers/scaling.hpp"

namespace recko {

enum class Krylov { cg, cocg, bicgstab };

struct KrylovOptions {
  Krylov method;
  double tolerance;  ///< For |b - A x| / |b| and the backward error, computed afresh from x.
  Index max_iterations;
};

/// Blocks of the solution's size that a method holds, besides b and x.
constexpr int krylov_blocks(Krylov method) { return method == Krylov::bicgstab ? 7 : 4; }

/// Solves from x = 0, and returns the number of iterations. Fails on a breakdown, or if any vector
/// misses the tolerance.
Index solve_krylov(const BlockMatrix& matrix, const Units& units, Inverse& preconditioner,
                   const KrylovOptions& options, const Block& b, Block& x);

}  // namespace recko
