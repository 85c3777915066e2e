#pragma once

#include <cmath>

#include "core/parallel/communicator.hpp"
#include "core/pet/scanner/symmetry.hpp"
#include "core/pet/tracing/image_projector.hpp"

namespace recko::pet {

/// Attenuation coefficients in 1/mm, on a grid of their own.
struct MuMap {
  Grid grid;
  std::vector<float> values;
  bool stir_rule = false;  ///< Whether to integrate as the stir model does, not by exact chords.
};

/// The mean of mu, weighted by itself, which passes over both air and a few voxels of metal.
double typical_mu(std::span<const float> values);

/// Where the voxels of a map are that exceed some value.
struct DenseVoxels {
  Shape low;
  Shape high;   ///< The last indices, not those after them.
  Index count;  ///< If it is 0, the indices mean nothing.
};

/// It looks only at the planes that reach into the range of z.
DenseVoxels voxels_above(const MuMap& map, float mu, double low_z_mm = -HUGE_VAL,
                         double high_z_mm = HUGE_VAL);

/// The smallest box of the map that holds all but its zeros.
MuMap without_air(const MuMap& map);

/// Whether all of the map is within the circle that the stir model follows lines in.
bool fits_stir_rule(const Grid& grid, std::span<const float> values);

/// The chance that both photons of a line get through: exp(-integral of mu).
class Attenuation {
 public:
  /// The lines must outlive it.
  Attenuation(const Lines& lines, const MuMap& map, const Mirrors& mirrors);

  /// Multiplies factors, which are [row][mirror], by those of the rows' mirror images.
  void apply(std::span<const Index> rows, std::span<float> factors);

 private:
  void project(std::span<const Index> rows, std::span<float> factors);

  const Lines& lines_;
  Mirrors mirrors_;
  std::unique_ptr<RowSource> matrix_;
  std::unique_ptr<ImageProjector>
      projector_;  // It is folded if the map's grid has all the mirrors.
};

/// The attenuation factor of each listed row, or with no list, of every row. Ranks share the work.
std::vector<float> attenuation_factors(const Communicator& world, const Lines& lines,
                                       const MuMap& map,
                                       std::optional<std::span<const Index>> rows = {});

}  // namespace recko::pet
