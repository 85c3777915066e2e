#pragma once

#include <vector>

#include "core/base/grid.hpp"

namespace recko::pet {

struct Phantom {
  enum class Kind { derenzo, cylinder, sphere, line, nema_iq };

  Kind kind = Kind::derenzo;
  Point centre_mm{};
  double radius_mm = 0;
  double length_mm = 0;                  ///< Along z; not for a sphere.
  std::vector<double> rod_diameters_mm;  ///< One for each sector; rods are two diameters apart.
  double ratio = 1;                      ///< Of NEMA's spheres to its background.

  /// From its centre to the sides of a box that holds it.
  Point reach_mm() const {
    return {radius_mm, radius_mm, kind == Kind::sphere ? radius_mm : length_mm / 2};
  }
};

/// The activity in each voxel, over that of the shape, or of its background.
std::vector<float> draw_phantom(const Phantom& phantom, const Grid& grid);

/// The density in each voxel, over that of water. Rods stand in a solid cylinder.
std::vector<float> draw_density(const Phantom& phantom, const Grid& grid);

}  // namespace recko::pet
