#pragma once

// Scanners as plain data, shared with the file formats. Lengths are in mm, from the scanner's
// centre. Seen from the bed, x points right, y down, and z towards the bed.

#include <algorithm>
#include <array>
#include <cmath>
#include <variant>
#include <vector>

#include "core/pet/scanner/crystal_table.hpp"

namespace recko::pet {

/// A difference in the times of flight moves the annihilation by half the way of light.
inline constexpr double mm_per_ps = 0.149896229;

/// The bins of a cylindrical scanner, in the order of their file.
struct Sinogram {
  struct Segment {
    Index min_ring_difference = 0;
    Index max_ring_difference = 0;
    Index axial_positions = 0;
    bool operator==(const Segment&) const = default;
  };

  std::vector<Segment> segments;
  Index views = 0;
  Index tangential_positions = 0;
  bool view_is_slower = true;  ///< Than the axial position, within a segment.

  Index rings = 0;
  Index crystals_per_ring = 0;
  double radius_mm = 0;  ///< At the mean depth of interaction; 0 if the header does not say.
  double ring_spacing_mm = 0;
  double view_offset_rad = 0;
  bool arc_corrected = false;
  double bin_size_mm = 0;  ///< Of arc-corrected bins.

  /// Time of flight is the slowest axis. Its bins are centred on the middle of each line.
  Index tof_bins = 1;
  double tof_bin_ps = 0;
  double tof_fwhm_ps = 0;

  bool operator==(const Sinogram&) const = default;
  Index rows() const { return tof_bins * lines(); }

  Index lines() const {
    Index planes = 0;
    for (const Segment& segment : segments) planes += segment.axial_positions;
    return planes * views * tangential_positions;
  }

  /// Whether the sizes can be counted with, and the lengths are finite and not negative.
  bool valid() const {
    constexpr Index limit = Index{1} << 16;
    const auto within = [](Index n, Index least) { return n >= least && n <= limit; };
    const auto fits = [&](const Segment& s) {
      return within(s.axial_positions, 1) && within(s.min_ring_difference, -limit) &&
             within(s.max_ring_difference, s.min_ring_difference);
    };
    return !segments.empty() && segments.size() <= 4096 && std::ranges::all_of(segments, fits) &&
           within(views, 1) && within(tangential_positions, 1) && within(rings, 0) &&
           within(crystals_per_ring, 0) && is_length(radius_mm) && is_length(ring_spacing_mm) &&
           is_length(bin_size_mm) && std::abs(view_offset_rad) < 1e3 && within(tof_bins, 1) &&
           lines() < (Index{1} << 46) && is_length(tof_bin_ps) && is_length(tof_fwhm_ps);
  }

  /// Whether enough is known to place the lines.
  bool has_lengths() const {
    return radius_mm > 0 && ring_spacing_mm > 0 && crystals_per_ring > 0 &&
           (!arc_corrected || bin_size_mm > 0);
  }

  /// The place within its segment of a line of tangential positions.
  Index line_offset(const Segment& segment, Index view, Index axial) const {
    const Index line =
        view_is_slower ? view * segment.axial_positions + axial : axial * views + view;
    return line * tangential_positions;
  }
};

/// Flat modules around a ring, each with one or more layers of crystals. Crystal i of a module has
/// the number i + across * (module + modules * (layer + layers * ring)), and the pair c1 < c2 is
/// row c1 * crystals + c2.
struct Scanner {
  struct Layer {
    double radius_mm = 0;  ///< Of the front face.
    double depth_mm = 0;
    double width_mm = 0;
    double height_mm = 0;
    double attenuation_per_mm = 0;
    bool operator==(const Layer&) const = default;
  };

  std::vector<Layer> layers;
  Index modules = 0;
  std::vector<double> crystal_gaps_mm;  ///< Between the crystals across a module.
  std::vector<double> ring_gaps_mm;
  Index min_module_distance = 1;  ///< Nearer modules are not in coincidence.

  bool operator==(const Scanner&) const = default;
  Index across() const { return std::ssize(crystal_gaps_mm) + 1; }
  Index rings() const { return std::ssize(ring_gaps_mm) + 1; }
  Index crystals() const { return across() * modules * std::ssize(layers) * rings(); }
  Index rows() const { return crystals() * crystals(); }

  bool valid() const {
    const auto solid = [](const Layer& l) {
      return std::ranges::all_of(std::array{l.radius_mm, l.depth_mm, l.width_mm, l.height_mm},
                                 [](double mm) { return mm > 0 && is_length(mm); });
    };
    const double count = static_cast<double>(across() * rings()) * static_cast<double>(modules) *
                         static_cast<double>(layers.size());
    return count >= 1 && count <= max_crystals && min_module_distance >= 0 &&
           std::ranges::all_of(layers, solid) && std::ranges::all_of(crystal_gaps_mm, is_length) &&
           std::ranges::all_of(ring_gaps_mm, is_length);
  }
};

/// What the rows of a matrix or a measurement mean, if that is known.
using Geometry = std::variant<std::monostate, Sinogram, Scanner, CrystalTable>;

/// The rows of a geometry, or 0 if it is unknown.
inline Index rows_of(const Geometry& geometry) {
  if (const auto* sinogram = std::get_if<Sinogram>(&geometry)) return sinogram->rows();
  if (const auto* table = std::get_if<CrystalTable>(&geometry)) return table->rows();
  const auto* scanner = std::get_if<Scanner>(&geometry);
  return scanner != nullptr ? scanner->rows() : 0;
}

}  // namespace recko::pet
