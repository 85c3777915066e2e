#pragma once

// The tables that single scatter is summed from, and what a CPU and a GPU do alike with them.

#include <span>

#include "core/device/runtime.hpp"
#include "core/pet/scatter/coarse_detectors.hpp"

namespace recko::pet {

inline constexpr int angle_nodes = 4096;
inline constexpr int distance_bins = 15;  // Bins for the activity between a point and a detector.
inline constexpr int time_bins = 48;

struct ScatterPoint {
  Point place;
  double area_mm2;  ///< Its volume times its mu.
};

/// From a point to the detector that the unscattered photon reaches.
struct Straight {
  std::array<float, 3> way;
  float mm;
  float rate;  ///< All factors that depend on these two alone.
};

/// The parts of that rate, from the furthest activity to the nearest, between two zeros.
using ByDistance = std::array<float, distance_bins + 2>;

/// From a point to eight detectors that the scattered photon may reach.
struct Scattered {
  using Eight = std::array<float, 8>;
  std::array<Eight, 3> way;
  Eight mm;
  Eight area;  ///< Over the square of the distance.
  Eight mu;    ///< Its integral.
};

/// What depends on the angle alone.
struct alignas(8) ByAngle {
  float chance;       ///< For each steradian, of that angle and of an energy within the window.
  float attenuation;  ///< Over that at 511 keV.
};

/// What the tables are made from, and where they go.
struct PointRays {
  Grid grid;
  std::span<float> mu;
  std::span<float> activity;
  std::span<ScatterPoint> points;
  std::span<Spot> detectors;
  float time_mm;
  std::span<Straight> straight;
  std::span<ByDistance> profiles;
  std::span<Scattered> scattered;
};

struct PointSums {
  const Straight* straight;    ///< [detector][point]
  const ByDistance* profiles;  ///< The same; null without time of flight.
  const Scattered* scattered;  ///< [detector / 8][point]
  const ByAngle* by_angle;     ///< By the cosine, from -1 to 1.
  Index points;
  Index detectors;
  float time_mm;
  float* halves;  ///< [A][B][time of flight]
};

// Real is a float, or a vector of them.

/// Its whole part is the node of the angle between the two ways.
template <class Real>
RECKO_KERNEL_FUNCTION Real angle_node(const Straight& one, Real x, Real y, Real z) {
  return (1 - (one.way[0] * x + one.way[1] * y + one.way[2] * z)) * ((angle_nodes - 1) / 2.0F) +
         0.5F;
}

/// exp(-x), to 0.1% up to x = 6.
template <class Real>
RECKO_KERNEL_FUNCTION Real transmission(Real x) {
  const Real u = x * (1.0F / 16);
  Real y = 1 / (1 + u * (1 + u * (0.5F + u * (1.0F / 6 + u * (1.0F / 24)))));
  for (int i = 0; i < 4; ++i) y *= y;
  return y;
}

/// Activity at u from a point seems to lie (r(A) - r(B)) / 2 - u from the middle of the line,
/// towards B. This is that place for the furthest activity, in bins.
template <class Real>
RECKO_KERNEL_FUNCTION Real furthest_time(Real difference_mm, float time_mm) {
  constexpr float last = time_bins - distance_bins - 1;
  const Real at = (time_bins - 1) / 2.0F - (distance_bins - 1) + difference_mm * (0.5F / time_mm);
  return at < 0 ? Real{} : at > last ? Real{} + last : at;
}

void integrate_to_detectors(Place place, const PointRays& rays);

/// A CPU takes eight detectors B at a time.
void sum_points_on_host(const PointSums& work);
void sum_points_on_device(const PointSums& work);

/// Either photon may be the one that scatters.
void join_halves(Place place, std::span<float> halves, Index detectors, std::span<float> table);

}  // namespace recko::pet
