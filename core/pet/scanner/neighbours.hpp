#pragma once

#include <vector>

#include "core/pet/scanner/cell_lists.hpp"
#include "core/pet/scanner/crystal_table.hpp"

namespace recko::pet {

/// The directions across a crystal, up it, and along its depth. Its width lies in a plane of
/// constant z.
std::array<Point, 3> frame_of(const Crystal& crystal);

/// Finds the crystals near a point. They must outlive it.
class NearCrystals {
 public:
  /// It is fastest for distances of about `usual_mm`.
  NearCrystals(const std::vector<Crystal>& crystals, double usual_mm);

  /// Those whose centres are within the distance.
  void find(const Point& point, double distance_mm, std::vector<Index>& found) const;

 private:
  Index cell(int axis, double mm) const;

  const std::vector<Crystal>& crystals_;
  Grid grid_;
  CellLists lists_;
};

}  // namespace recko::pet
