#pragma once

#include <vector>

namespace recko::tracks {

/// Thin cylinders around the z axis, in a field along it.
struct Barrel {
  std::vector<double> radii{32, 72, 116, 172, 260, 360, 500, 660, 820, 1020};
  double field = 2;            ///< B_z in tesla.
  double resolution = 0.1;     ///< Of a hit's x and y.
  double scattering = 0.5e-3;  ///< The rms kink in a layer, in the x-y plane, times pT.
  double z_resolution = 0.1;

  /// Per mm, and positive for a track that turns anticlockwise.
  /// The factor is c / 10^12, for pT in GeV, the field in tesla and lengths in mm.
  double curvature(double charge, double pt) const { return -2.99792458e-4 * charge * field / pt; }
};

inline constexpr int most_layers = 64;

}  // namespace recko::tracks
