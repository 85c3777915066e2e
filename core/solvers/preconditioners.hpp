#pragma once

#include <memory>

#include "core/solvers/inverse.hpp"

namespace recko {

enum class Preconditioner { none, diagonal, incomplete, gradient };

/// `incomplete` is ILU(0), which keeps the symmetry of the matrix.
///
/// `gradient` is for edge elements, whose curl-curl term does not see gradients, so that the
/// diagonal damps those slowly. It adds a diagonal step on the nodes, D^-1 + G diag(G^T A G)^-1
/// G^T. G, the discrete gradient, has a row for each edge and a column for each node.
std::unique_ptr<Inverse> make_preconditioner(Preconditioner kind, Place place,
                                             const SparseMatrix& matrix,
                                             const SparseMatrix& gradient);

}  // namespace recko
