#pragma once

// The image quality phantom of NEMA NU 2 and IEC 61675-1, by its inner sizes.

#include <numbers>

#include "core/base/grid.hpp"

namespace recko::pet::nema {

inline constexpr std::array<double, 6> diameters_mm{10, 13, 17, 22, 28, 37};
inline constexpr double ring_radius_mm = 57.2;  ///< Of the spheres' centres.
inline constexpr double lung_radius_mm = 25;
inline constexpr double lung_density = 0.3;  ///< Over that of water.

/// From the spheres' plane to the nearer end of the body, and to the further.
inline constexpr double short_end_mm = 70;
inline constexpr double long_end_mm = 110;

/// The body's section is half a large circle, on two quarters of a small one with a flat side
/// between them. All three centres lie on a line, which is off the lung's axis towards that side.
inline constexpr double large_radius_mm = 147;
inline constexpr double small_radius_mm = 77;
inline constexpr double line_of_centres_mm = 35;

/// How far a point is inside the wall, with y from the lung's axis towards the flat side.
inline double depth_in_body(double x, double y) {
  const double beyond = y - line_of_centres_mm;
  const double aside = std::max(0.0, std::abs(x) - (large_radius_mm - small_radius_mm));
  return beyond < 0 ? large_radius_mm - std::hypot(x, beyond)
                    : small_radius_mm - std::hypot(aside, beyond);
}

/// Where the spheres are. By default, that of 17 mm is at -x, and they grow clockwise as seen from
/// the bed.
struct Ring {
  Point centre_mm{};
  double angle = 0;  ///< Of the largest, from x towards y.
  int sense = 1;

  Point sphere(std::size_t i) const {
    const double own = angle + sense * (static_cast<double>(i) - 5) * std::numbers::pi / 3;
    return {centre_mm[0] + ring_radius_mm * std::cos(own),
            centre_mm[1] + ring_radius_mm * std::sin(own), centre_mm[2]};
  }
};

}  // namespace recko::pet::nema
