#pragma once

#include <span>

#include "core/pet/scanner/lines.hpp"

namespace recko::pet {

/// The lines of a sinogram, by STIR's conventions (docs/reference/geometry.md has the equations).
class SinogramLines final : public Lines {
 public:
  explicit SinogramLines(Sinogram sinogram);

  struct Bin {
    Index segment;
    Index view;
    Index axial;
    Index tangential;  ///< 0 on the scanner's axis.
    Index tof = 0;
  };

  /// x = s cos + u sin, y = s sin - u cos, z = m - u slope, with the detectors at u = +-reach.
  struct Ray {
    double s;
    double cos;
    double sin;
    double m;
    double slope;
    double reach;

    Point at(double u, double dz = 0) const {
      return {s * cos + u * sin, s * sin - u * cos, m + dz - u * slope};
    }
  };

  const Sinogram& sinogram() const { return sinogram_; }
  Bin bin(Index row) const;
  Index row(const Bin& bin) const;

  /// With `aside`, the line is moved by that part of the bin's width.
  std::optional<Ray> ray(const Bin& bin, double aside = 0) const;

  /// Where a row's time-of-flight bin lies, from the middle of its line towards the line's `to`.
  double tof_mm(Index row) const;

  double axial_step_mm(Index segment) const;
  const std::array<double, 2>& direction(Index view) const { return directions_[view]; }

  /// The view that a mirror takes a view to.
  Index mirror_view(Index view, unsigned axes) const {
    return modulo(turned_view(view, axes), sinogram_.views);
  }

  Index rows() const override { return sinogram_.tof_bins * first_row_.back(); }
  std::optional<Line> line(Index row) const override;
  bool has_mirror(unsigned axes) const override;
  Index mirror_row(Index row, unsigned axes) const override;
  double bore_radius_mm() const override { return sinogram_.radius_mm; }
  double line_spacing_mm() const override;
  double axial_spacing_mm(Index row) const override { return axial_step_mm(bin(row).segment); }

 private:
  Index turned_view(Index view, unsigned axes) const;
  double distance(double tangential) const;

  Sinogram sinogram_;
  std::vector<Index> first_row_;                   // [segment], and the total at the end
  std::vector<Index> opposite_;                    // [segment]: that of the opposite slope, or -1
  std::vector<std::array<double, 2>> directions_;  // [view]: cos and sin
  std::vector<double> distances_;                  // [tangential position]: s
  std::vector<Point> ends_;                        // [crystal], for a scanner of blocks.
  double first_view_;                              // The angle of view 0, in views.
};

/// Rearranges values from one order of bins to another. Nothing if the bins are not the same ones.
std::optional<std::vector<float>> reordered(std::span<const float> values, const Sinogram& from,
                                            const Sinogram& to);

}  // namespace recko::pet
