#pragma once

#include "core/pet/scanner/pair_lines.hpp"

namespace recko::pet {

/// How well a pair sees the activity on its line: a1 a2 / L^2, scaled to 1 for the direct pairs
/// through the middle of the scanner. L is the line's length, and a is the area with which a
/// crystal stops the photons that come along it,
///   a = mu Int exp(-mu way) dV,
/// where the way runs through this crystal and all before it. With no depth, a is the face's area
/// times the cosine.
class SolidAngle {
 public:
  /// The lines must outlive it.
  explicit SolidAngle(const PairLines& lines);

  double operator()(Index first, Index second) const;

  /// In mm^2, for photons that move along `direction`.
  double area(Index crystal, const Point& direction) const;

 private:
  struct Face {
    std::array<Point, 3> frame;
    double area;  // In place of a table.
    Index table = -1;
  };

  void tabulate();
  double central_pair() const;

  const PairLines& lines_;
  std::vector<Face> faces_;
  std::vector<std::vector<float>> tables_;  // [kind of surroundings][up][across]: a / cosine.
  double scale_ = 1;
};

}  // namespace recko::pet
