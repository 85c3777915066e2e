#pragma once

#include <vector>

#include "core/pet/scanner/lines.hpp"
#include "core/pet/scanner/tof.hpp"
#include "core/sparse/rows/row_source.hpp"

namespace recko::pet {

struct WeightedRay {
  Line line;
  double weight = 1;
  TofAxis tof{};
};

struct TubeTracer;

/// A matrix whose rows are weighted sums of the chords of rays, or of tubes around them. It can be
/// traced where it is used.
class RayMatrix {
 public:
  virtual ~RayMatrix() = default;

  virtual bool has_rays() const { return true; }

  /// Appends the rays of a row.
  virtual void rays(Index row, std::vector<WeightedRay>& out) const = 0;

  /// The most that a row usually has.
  virtual double rays_in_row() const = 0;

  /// Voxels whose centres lie further from the axis are left out.
  virtual double fov_radius_mm() const = 0;

  /// Null without time of flight.
  virtual const TofKernel* tof() const { return nullptr; }

  /// Null for chords.
  virtual const TubeTracer* tube() const { return nullptr; }
};

/// Adds the chords of a row's rays to the open row of `out`.
void write_chords(const RayMatrix& matrix, Index row, const Grid& grid, RowBuffer& out);

/// Null unless the matrix is made of rays.
inline const RayMatrix* rays_of(const RowSource& matrix) {
  const auto* rays = dynamic_cast<const RayMatrix*>(&matrix);
  return rays != nullptr && rays->has_rays() ? rays : nullptr;
}

/// Cut-offs are a hair wider than asked, so that rounding cannot treat mirror images differently.
inline constexpr double hair = 1 + 1e-9;

constexpr bool within_radius(double x, double y, double radius) {
  return x * x + y * y <= hair * radius * radius;
}

/// The middle of part i of `count` equal parts of [-1/2, 1/2].
inline double spread(int i, int count) { return (i + 0.5) / count - 0.5; }

}  // namespace recko::pet
