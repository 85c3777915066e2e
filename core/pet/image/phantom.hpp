#pragma once

#include <vector>

#include "core/base/grid.hpp"

namespace recko::pet {

struct Phantom {
  enum class Kind { derenzo, cylinder, sphere, line };

  Kind kind = Kind::derenzo;
  Point centre_mm{};
  double radius_mm = 0;
  double length_mm = 0;                  ///< Along z; not for a sphere.
  std::vector<double> rod_diameters_mm;  ///< One for each sector; rods are two diameters apart.
};

/// The fraction of each voxel that the phantom fills.
std::vector<float> draw_phantom(const Phantom& phantom, const Grid& grid);

}  // namespace recko::pet
