#include "core/elements/edge_problem.hpp"

#include <numbers>
#include <set>

namespace recko {

LinearSystem EdgeProblem::system() const {
  const EdgeMesh mesh(cells, side, walls);
  const Complex k_squared = std::pow(vacuum_wavenumber(frequency_ghz), 2) * permittivity;
  return {mesh.matrix([&](Index) { return k_squared; }), mesh.gradient()};
}

SparseMatrix EdgeProblem::dipoles(Index count) const {
  const EdgeMesh mesh(cells, side, walls);
  SparseMatrix sides(mesh.unknowns(), 2);
  const Grid inner{{cells - 1, cells - 1, cells}};
  std::set<Index> taken;
  for (Index d = 0; d < std::min(count, inner.voxels()); ++d) {
    const Index ring = d / 8;
    const double angle = std::numbers::pi / 8 * static_cast<double>(2 * d + ring);
    const auto along = [&](double share) {
      return static_cast<Index>((0.5 + 0.35 * share) * static_cast<double>(cells - 1));
    };
    Index spot = inner.voxel(along(std::cos(angle)), along(std::sin(angle)),
                             cells * (ring + 1) / (divide_up(count, 8) + 1));
    while (!taken.insert(spot).second) spot = (spot + 1) % inner.voxels();
    const Shape at = inner.indices(spot);
    sides.add(mesh.upright_edge(count == 1 ? Shape{cells / 2, cells / 2, cells / 2}
                                           : Shape{at[0] + 1, at[1] + 1, at[2]}),
              1);
    sides.end_row();
  }
  return sides;
}

}  // namespace recko
