#pragma once

#include "core/base/vectors.hpp"
#include "core/pet/models/ray_tracing.hpp"
#include "core/pet/scanner/neighbours.hpp"

namespace recko::pet {

struct CrystalBox {
  Point centre;
  std::array<Point, 3> axes;  ///< Across, up and deep.
  Point half;

  explicit CrystalBox(const Crystal& crystal)
      : centre(crystal.centre),
        axes(frame_of(crystal)),
        half{crystal.width_mm / 2, crystal.height_mm / 2, crystal.depth_mm / 2} {}

  double volume() const { return 8 * half[0] * half[1] * half[2]; }

  /// How far it extends from its centre along a direction.
  double reach(const Point& direction) const {
    double sum = 0;
    for (int k = 0; k < 3; ++k) sum += half[k] * std::abs(dot(axes[k], direction));
    return sum;
  }

  /// From three numbers in [0, 1).
  Point point(const double* shares) const {
    Point result = centre;
    for (int k = 0; k < 3; ++k) result = moved(result, (2 * shares[k] - 1) * half[k], axes[k]);
    return result;
  }

  /// Where a path enters and leaves the box, once that has grown by `margin`.
  RECKO_KERNEL_FUNCTION std::array<double, 2> crossing(const Path& path, double margin = 0) const {
    const Point start = difference(path.from, centre);
    double begin = path.begin;
    double end = path.end;
    for (int k = 0; k < 3; ++k) {
      const double at = dot(start, axes[k]);
      const double rate = 1 / (dot(path.direction, axes[k]) + 1e-30);
      const double reach = (half[k] + margin) * std::abs(rate);
      begin = std::max(begin, -at * rate - reach);
      end = std::min(end, -at * rate + reach);
    }
    return {begin, end};
  }

  double chord(const Path& path, double margin = 0) const {
    const auto [begin, end] = crossing(path, margin);
    return std::max(0.0, end - begin);
  }
};

/// How far a point of a crystal can be from where its lines end.
inline double spread_of(const CrystalTable& table) {
  double spread = 0;
  for (const Crystal& c : table.crystals)
    spread = std::max(
        spread, norm({c.width_mm / 2, c.height_mm / 2, c.depth_mm / 2 + std::abs(c.shift_mm)}));
  return spread;
}

}  // namespace recko::pet
