#pragma once

#include <memory>
#include <optional>

#include "core/base/grid.hpp"
#include "core/pet/scanner/geometry.hpp"

namespace recko::pet {

/// A line of response, from one detector to the other.
struct Line {
  Point from;
  Point to;
};

/// As seen along the axis.
inline double distance_from_axis(const Line& line) {
  const double x = line.to[0] - line.from[0];
  const double y = line.to[1] - line.from[1];
  return std::abs(x * line.from[1] - y * line.from[0]) / std::sqrt(x * x + y * y + 1e-30);
}

/// The line of each row, and what mirrors do to the rows. Mirrors are named by the axes that they
/// flip: 1 = x, 2 = y, 4 = z.
class Lines {
 public:
  virtual ~Lines() = default;

  virtual Index rows() const = 0;

  /// Nothing for a row that stands for no pair of detectors.
  virtual std::optional<Line> line(Index row) const = 0;

  virtual bool has_mirror(unsigned axes) const = 0;

  /// The row of a line's image under one of the scanner's mirrors, or -1 if that is not measured.
  virtual Index mirror_row(Index row, unsigned axes) const = 0;

  /// The radius inside the detectors, and the usual distances between neighbouring lines.
  virtual double bore_radius_mm() const = 0;
  virtual double line_spacing_mm() const = 0;
  virtual double axial_spacing_mm(Index row) const = 0;
};

/// Null if the geometry is unknown.
std::unique_ptr<Lines> make_lines(const Geometry& geometry);

}  // namespace recko::pet
