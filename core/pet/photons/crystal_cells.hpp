#pragma once

#include "core/device/array.hpp"
#include "core/device/random.hpp"
#include "core/pet/models/crystal_box.hpp"

namespace recko::pet {

/// Finds the crystal that stops a photon, on the host or in a kernel.
struct Absorber {
  const CrystalBox* boxes;
  Grid cells;
  const std::int32_t* firsts;  ///< As in CellLists.
  const std::int32_t* members;
  double inner_mm;  ///< All crystals lie between these distances from the axis.
  double outer_mm;
  double free_path_mm;  ///< 0 for crystals without depth, which stop all that reach them.

  struct Hit {
    std::int32_t crystal = -1;
    double mm = 1e300;  ///< Along the way.
  };

  /// Each crystal on the way draws a free path of its own from `key`, and the first to end counts.
  RECKO_KERNEL_FUNCTION Hit operator()(const Point& from, const Point& way,
                                       std::uint64_t key) const {
    Path path({from, moved(from, 1e7, way)});
    if (Path bore = path; bore.clip(inner_mm).length() > 0 && bore.begin == 0)
      path.begin = bore.end;
    Hit hit;
    walk(cells, Path(path).clip(outer_mm), [&](const Shape& at, double in, double) {
      const Index cell = cells.voxel(at[0], at[1], at[2]);
      for (Index i = firsts[cell]; i < firsts[cell + 1] && in < hit.mm; ++i) {
        const auto inside = boxes[members[i]].crossing(path);
        if (inside[1] <= inside[0]) continue;
        const double mm = inside[0] - free_path_mm * std::log(Random(key, members[i]).uniform());
        if (mm < std::min(inside[1], hit.mm)) hit = {members[i], mm};
      }
    });
    return hit;
  }
};

/// Holds the tables of an Absorber in one place.
class CrystalCells {
 public:
  CrystalCells(Place place, const CrystalTable& table);

  const Absorber& view() const { return view_; }

 private:
  Array<CrystalBox> boxes_;
  Array<std::int32_t> firsts_;
  Array<std::int32_t> members_;
  Absorber view_{};
};

}  // namespace recko::pet
