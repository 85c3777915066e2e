#pragma once

#include "core/base/grid.hpp"

namespace recko {

constexpr double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
inline double norm(const Point& a) { return std::sqrt(dot(a, a)); }

/// a + t b
constexpr Point moved(const Point& a, double t, const Point& b) {
  return {a[0] + t * b[0], a[1] + t * b[1], a[2] + t * b[2]};
}

constexpr Point difference(const Point& a, const Point& b) { return moved(a, -1, b); }

/// Of length 1, or 0 if it has no direction.
inline Point unit(const Point& a) { return norm(a) > 0 ? moved({}, 1 / norm(a), a) : a; }

constexpr Point cross(const Point& a, const Point& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

/// With the signs of some axes changed: 1 = x, 2 = y, 4 = z.
inline Point mirrored(Point a, unsigned axes) {
  for (unsigned axis = 0; axis < 3; ++axis)
    a[axis] = ((axes >> axis) & 1U) != 0 ? -a[axis] : a[axis];
  return a;
}

/// A Gaussian's full width at half maximum, in standard deviations.
inline constexpr double fwhm_per_sigma = 2.3548200450309493;  // sqrt(8 ln 2)

}  // namespace recko
