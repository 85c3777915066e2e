#pragma once

#include "core/elements/edge_mesh.hpp"
#include "core/solvers/linear_solver.hpp"

namespace recko {

/// A box filled with one material.
struct EdgeProblem {
  Index cells;
  double side = 0.1;
  double frequency_ghz = 1;
  Complex permittivity{18, -3.6};
  Walls walls = Walls::identity;

  LinearSystem system() const;

  /// A row for each, on different upright edges: at the centre if `count` is 1, and otherwise in
  /// rings of 8 around it. There are fewer if the box has too few.
  SparseMatrix dipoles(Index count) const;
};

}  // namespace recko
