#pragma once

#include <numbers>

#include "core/base/vectors.hpp"
#include "core/device/random.hpp"

namespace recko::bench {

/// A decay in a uniform elliptic cylinder, and where its photons meet a ring around that.
struct Decay {
  Point point;
  std::array<Point, 2> hits;
  double tof_mm;  ///< From the middle of the hits towards the second.

  /// `body_mm` are the two radii and the length. The slopes of the lines span `slopes`.
  static Decay draw(Random& random, const Point& body_mm, double slopes, double ring_mm) {
    const double r = std::sqrt(random.uniform());
    const double angle = 2 * std::numbers::pi * random.uniform();
    const Point point{body_mm[0] * r * std::cos(angle), body_mm[1] * r * std::sin(angle),
                      body_mm[2] * (random.uniform() - 0.5)};
    const double heading = 2 * std::numbers::pi * random.uniform();
    const Point way{std::cos(heading), std::sin(heading), slopes * (random.uniform() - 0.5)};
    const double middle = -point[0] * way[0] - point[1] * way[1];
    const double reach =
        std::sqrt(ring_mm * ring_mm - point[0] * point[0] - point[1] * point[1] + middle * middle);
    return {point,
            {moved(point, middle - reach, way), moved(point, middle + reach, way)},
            -middle * norm(way)};
  }
};

}  // namespace recko::bench
