#pragma once

#include "core/solvers/sparse_matrix.hpp"

namespace recko {

/// Bilinear elements on a square grid of nodes, with x fastest. Around the `inner` by `inner` nodes
/// lies a layer that absorbs outgoing waves.
struct PlaneMesh {
  static constexpr Index layer = 12;  ///< In nodes; a tuning choice.

  Index inner;
  double step;  ///< In metres.

  Index across() const { return inner + 2 * layer; }

  /// The unknown of an inner node.
  Index unknown(Index node) const {
    return (node / inner + layer) * across() + node % inner + layer;
  }

  /// -Laplacian - k^2, for the time dependence exp(+i omega t). It is exactly symmetric.
  SparseMatrix matrix(double k) const;
};

}  // namespace recko
