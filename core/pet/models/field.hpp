#pragma once

#include "core/pet/scanner/lines.hpp"

namespace recko::pet {

/// The voxels of a grid that lie within a distance of the axis.
struct Field {
  Grid grid;
  double radius_mm;

  bool meets(const Line& line) const;
  bool holds(const Point& point) const;
};

}  // namespace recko::pet
