#pragma once

#include <memory>

#include "core/solvers/block.hpp"

namespace recko {

enum class Preconditioner { none, diagonal, incomplete, gradient };

/// `incomplete` is ILU(0), which keeps the symmetry of the matrix (Meijerink and van der Vorst,
/// Math. Comp. 31, 148, 1977).
///
/// `gradient` is for edge elements, whose curl-curl term does not see gradients, so that the
/// diagonal damps those slowly. It adds a diagonal step on the nodes, D^-1 + G diag(G^T A G)^-1
/// G^T. G, the discrete gradient, has a row for each edge and a column for each node. This is an
/// additive form of Hiptmair's smoother (SIAM J. Numer. Anal. 36, 204, 1998).
std::unique_ptr<Inverse> make_preconditioner(Preconditioner kind, Place place,
                                             const SparseMatrix& matrix,
                                             const SparseMatrix& gradient);

}  // namespace recko
