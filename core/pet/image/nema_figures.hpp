#pragma once

// The figures of image quality of NEMA NU 2-2018, section 7, in which all six spheres are hot.

#include <optional>
#include <span>
#include <vector>

#include "core/pet/image/nema_phantom.hpp"

namespace recko::pet::nema {

/// The centres of the circles in which an image is measured.
struct Regions {
  Point centre_mm;  ///< On the lung's axis, in the plane of the spheres.
  std::array<Point, 6> spheres;
  std::vector<Point> background;  ///< Twelve, in that plane.
  std::vector<Index> lung_planes;
};

inline constexpr double lung_circle_mm = 30;

/// The grid must be this large to hold them.
inline constexpr Point least_extent_mm{264, 194, 41};

/// Finds the phantom in the image, unless its ring is known. Its axis must be along z, and its flat
/// side towards x or y. Nothing if the image does not show it, or does not hold all regions.
std::optional<Regions> place_regions(const Grid& grid, std::span<const float> image,
                                     const std::optional<Ring>& known);

/// All are fractions.
struct Figures {
  std::array<double, 6> contrast_recovery;
  std::array<double, 6> background_variability;
  std::vector<double> lung_residuals;  ///< In each of its planes.
};

/// `ratio` is the spheres' true activity over the background's.
Figures measure(const Grid& grid, std::span<const float> image, const Regions& regions,
                double ratio);

}  // namespace recko::pet::nema
