#pragma once

#include "core/base/grid.hpp"
#include "core/solvers/linear_solver.hpp"

namespace recko::microwave {

/// Where the contrast is sought. Its `rows` carry the fields: a row for each cell in 2D, and in 3D
/// one for each component in each of a cell's tetrahedra.
struct Domain {
  Grid grid;
  std::vector<Complex> background{};  ///< The permittivity of every voxel.
  std::vector<Index> cells{};         ///< The voxels that may differ from it.
  Index rows_per_cell = 1;
  double row_size = 0;      ///< The area or volume that a row stands for.
  SparseMatrix sampling{};  ///< From the mesh's unknowns to the rows.
};

/// What an inversion needs to know at one frequency.
struct Illumination {
  Numbers incident;                ///< [row][transmitter]
  Numbers received;                ///< [row][receiver]: the fields if the receivers were to send.
  std::vector<Complex> scattered;  ///< [receiver][transmitter], with NaN where there are no data.
};

/// A background, its antennas and their data.
class Scene {
 public:
  virtual ~Scene() = default;

  virtual Domain domain() const = 0;
  virtual std::vector<double> frequencies_ghz() const = 0;
  virtual Index transmitters() const = 0;
  virtual Index receivers() const = 0;

  /// The background's finite-element system.
  virtual LinearSystem system(Index frequency) const = 0;

  /// `solver` is that of system(), and is prepared.
  virtual Illumination illumination(Index frequency, const Domain& domain,
                                    LinearSolver& solver) const = 0;
};

}  // namespace recko::microwave
