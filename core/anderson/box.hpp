#pragma once

// Units have hbar^2 / 2m = 1 throughout, so H = -laplacian + V.

#include <limits>
#include <numbers>

#include "core/base/types.hpp"

namespace recko::anderson {

inline constexpr double pi = std::numbers::pi;
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A periodic cube with an even number of grid points along each side, numbered with x fastest.
struct Box {
  Index points;
  double length;

  Index order() const { return points * points * points; }
  double step() const { return length / static_cast<double>(points); }

  /// The largest k^2 of its plane waves.
  double kinetic_limit() const { return 3 * (pi / step()) * (pi / step()); }
};

/// The energies from `low` up to, but not including, `high`.
struct Window {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
};

}  // namespace recko::anderson
