#pragma once

// System matrices that are computed from geometry. The lines must outlive their model.

#include <memory>

#include "core/pet/models/ray_matrix.hpp"
#include "core/pet/models/tube.hpp"
#include "core/pet/scanner/pair_lines.hpp"
#include "core/pet/scanner/sinogram_lines.hpp"

namespace recko::pet {

/// The chord of the line through each voxel, in mm. Voxels whose centres lie further than
/// `fov_radius_mm` from the axis are left out. Several rays are parallel, and spread evenly over
/// the distance between lines.
struct RayCounts {
  int across = 1;
  int along = 1;  ///< The scanner's axis.
};
std::unique_ptr<RowSource> ray_model(const Lines& lines, const Grid& grid, double fov_radius_mm,
                                     RayCounts counts = {});

class SolidAngle;

/// The mean chord, in mm, of rays between points at which the pair's crystals stop photons, times
/// the pair's solid angle unless that is null. A single ray is the pair's line.
std::unique_ptr<RowSource> aperture_model(const PairLines& lines, const Grid& grid,
                                          double fov_radius_mm, int rays,
                                          const SolidAngle* solid_angle);

/// As many as leave no pattern in the image.
int usual_rays(const PairLines& lines, const Grid& grid);

/// The chance that a decay in each voxel is seen by a pair, times the voxel's volume in mm^3. It is
/// a sum over rays between points inside the two crystals, weighted by their solid angle and by the
/// chance of getting through the crystals on the way.
std::unique_ptr<RowSource> detector_model(const PairLines& lines, const Grid& grid,
                                          double fov_radius_mm, int rays);

/// A row adds up to its line's length in mm.
std::unique_ptr<RowSource> tube_model(const Lines& lines, const Grid& grid, double fov_radius_mm,
                                      const Tube& tube);

/// STIR's ray-tracing matrix: chords in units of the x voxel size.
std::unique_ptr<RowSource> stir_model(const SinogramLines& lines, const Grid& grid,
                                      int tangential_rays = 1);

/// The radius of the circle through the centres of the outermost voxels that STIR uses.
double stir_radius(const Grid& grid);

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

  bool in_view(double x, double y) const { return within_radius(x, y, fov_radius_mm_); }
  double diagonal_mm() const {
    return std::hypot(grid_.voxel_mm[0], grid_.voxel_mm[1], grid_.voxel_mm[2]);
  }

  const Lines& lines_;
  Grid grid_;
  double fov_radius_mm_;
};

/// A model whose rays lie within `spread_mm` of their row's line.
class BundleModel : public Model, public RayMatrix {
 public:
  BundleModel(const Lines& lines, const Grid& grid, double fov_radius_mm, int rays,
              double spread_mm)
      : Model(lines, grid, fov_radius_mm), rays_(rays), spread_mm_(spread_mm) {}

  Index expected_entries(Index row) const override;
  double rays_in_row() const final { return rays_; }
  double fov_radius_mm() const final { return fov_radius_mm_; }

 private:
  void write_row(Index row, RowBuffer& out) const final { write_chords(*this, row, grid_, out); }

  int rays_;
  double spread_mm_;
  double margin_ = diagonal_mm();
};

}  // namespace recko::pet
