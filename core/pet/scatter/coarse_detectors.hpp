#pragma once

#include "core/base/vectors.hpp"
#include "core/pet/scanner/pair_lines.hpp"

namespace recko::pet {

/// A place on the detectors' surface.
struct Spot {
  std::array<float, 3> place;
  std::array<float, 3> normal;  ///< Away from the patient.
  float height;                 ///< Of the surface over the scanner's centre, along that normal.
  float opacity;                ///< The crystals' mu times their depth, or 0 if that is not known.
  float around;                 ///< These two are in steps from the first coarse detector.
  float along;

  /// The area that stops photons which come at this cosine to the normal, over that of the face.
  RECKO_KERNEL_FUNCTION float area(float cosine) const {
    return cosine <= 0 ? 0 : opacity > 0 ? cosine * (1 - expf(-opacity / cosine)) : cosine;
  }
};

/// Points on the detectors' surface, evenly spaced in the angle about the axis and along the
/// scanner's outline. Scatter is computed between them, and interpolated for each line. Point
/// i + around * k is the i-th of row k.
class CoarseDetectors {
 public:
  /// A count of 0 takes the usual one. `with_depth` says whether the lines' efficiencies know that
  /// slanting photons cross more crystal. The lines must outlive it.
  CoarseDetectors(const Lines& lines, std::array<Index, 2> counts, bool with_depth);

  const CrystalTable& table() const { return table_; }
  int around() const { return around_; }
  int along() const { return along_; }
  Index size() const { return std::ssize(points_); }
  const std::vector<Spot>& points() const { return points_; }

  /// [point]: the crystals' faces that it stands for, in mm^2. It is negative in a gap.
  const std::vector<double>& areas() const { return areas_; }

  double radius_mm() const { return radius_mm_; }
  double step_along_mm() const { return step_mm_; }
  /// The ends of the scanner.
  const std::array<double, 2>& z_mm() const { return z_mm_; }

  const std::vector<Spot>& crystals() const { return crystals_; }
  /// The two ends of a row's line, which must exist.
  std::array<Spot, 2> ends_of(Index bin) const;

 private:
  double outline_mm(const Point& place, const Point& normal) const;
  Spot spot_at(const Point& place, const Point& normal) const;
  void place_points();

  const Lines& lines_;
  const PairLines* pairs_;
  CrystalTable table_;
  double radius_mm_ = 0;
  std::array<double, 2> z_mm_{1e7, -1e7};
  double first_mm_ = 0;
  double step_mm_ = 1;
  float opacity_ = 0;
  int around_ = 1;
  int along_ = 1;
  std::vector<Spot> crystals_;
  std::vector<Spot> points_;
  std::vector<double> areas_;
};

/// Calls visit(point, weight) for the four coarse detectors around a spot.
template <class Visit>
RECKO_KERNEL_FUNCTION void for_each_corner(const Spot& spot, int around, int along,
                                           const Visit& visit) {
  const auto i = static_cast<int>(spot.around);
  const auto k = static_cast<int>(spot.along);
  const float x = spot.around - static_cast<float>(i);
  const float y = spot.along - static_cast<float>(k);
  const int next = i + 1 < around ? i + 1 : 0;
  const int above = k + 1 < along ? k + 1 : k;
  visit(i + around * k, (1 - x) * (1 - y));
  visit(next + around * k, x * (1 - y));
  visit(i + around * above, (1 - x) * y);
  visit(next + around * above, x * y);
}

}  // namespace recko::pet
