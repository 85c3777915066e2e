#pragma once

#include "core/solvers/row_products.hpp"
#include "core/solvers/scaling.hpp"

namespace recko {

/// The first two are direct.
/// CG: Hestenes and Stiefel, J. Res. Natl. Bur. Stand. 49, 409, 1952.
/// COCG: van der Vorst and Melissen, IEEE Trans. Magn. 26, 706, 1990.
/// BiCGSTAB: van der Vorst, SIAM J. Sci. Stat. Comput. 13, 631, 1992.
enum class Method { ldlt, lu, cg, cocg, bicgstab };

struct KrylovOptions {
  Method method;
  double tolerance;  ///< For |b - A x| / |b| and the backward error, computed afresh from x.
  Index max_iterations;
  bool together = false;  ///< CG and COCG first try a BlockCg.
};

/// A BlockCg takes fewer iterations, but their dense products are cheap only on a GPU.
bool solves_together(const Block& b);

/// Blocks of the solution's size that a method holds, besides b and x.
constexpr int krylov_blocks(Method method) { return method == Method::bicgstab ? 7 : 4; }

/// Solves from x = 0, and returns the number of iterations. Fails on a breakdown, or if any vector
/// misses the tolerance.
Index solve_krylov(const BlockMatrix& matrix, const Units& units, Inverse& preconditioner,
                   const KrylovOptions& options, const Block& b, Block& x);

}  // namespace recko
