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

  /// The unknowns of different upright edges: the one at the centre if `count` is 1, and otherwise
  /// rings of 8 around it. There are fewer if the box has too few.
  std::vector<Index> dipoles(Index count) const;
};

}  // namespace recko
