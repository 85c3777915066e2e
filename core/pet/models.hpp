#pragma once

// System matrices that are computed from geometry. The lines must outlive their model.

#include <memory>

#include "core/pet/sinogram_lines.hpp"
#include "core/sparse/row_source.hpp"

namespace recko::pet {

/// The chord of the line through each voxel, in mm. Voxels whose centres lie further than
/// `fov_radius_mm` from the axis are left out.
std::unique_ptr<RowSource> ray_model(const Lines& lines, const Grid& grid, double fov_radius_mm);

/// A Gaussian in the distance from the line to the voxel's centre, cut off at `radius_mm`. Its
/// cross-section is normalised, so a row adds up to the line's length in mm.
struct Tube {
  double fwhm_mm;
  double radius_mm;
};
std::unique_ptr<RowSource> tube_model(const Lines& lines, const Grid& grid, double fov_radius_mm,
                                      const Tube& tube);

/// STIR's ray-tracing matrix with one tangential ray: chords in units of the x voxel size.
std::unique_ptr<RowSource> stir_model(const SinogramLines& lines, const Grid& grid);

/// What the models share.
class Model : public RowSource {
 public:
  Model(const Lines& lines, const Grid& grid, double fov_radius_mm)
      : lines_(lines), grid_(grid), fov_radius_mm_(fov_radius_mm) {}

  Index rows() const final { return lines_.rows(); }
  Index columns() const final { return grid_.voxels(); }
  bool sizes_are_exact() const final { return false; }

  void read(std::span<const Index> rows, RowBuffer& out) const final {
    for (const Index row : rows) {
      write_row(row, out);
      out.end_row();
    }
  }

 protected:
  virtual void write_row(Index row, RowBuffer& out) const = 0;

  /// Cut-offs are a hair wider than asked, so that rounding cannot treat mirror images differently.
  static constexpr double hair = 1 + 1e-9;

  bool in_view(double x, double y) const {
    return x * x + y * y <= hair * fov_radius_mm_ * fov_radius_mm_;
  }
  double diagonal_mm() const {
    return std::hypot(grid_.voxel_mm[0], grid_.voxel_mm[1], grid_.voxel_mm[2]);
  }

  const Lines& lines_;
  Grid grid_;
  double fov_radius_mm_;
};

}  // namespace recko::pet
