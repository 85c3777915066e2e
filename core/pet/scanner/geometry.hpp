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

  /// Flat buckets of blocks in place of the cylinder, for a sinogram of single pairs. Pairs of
  /// numbers are around the scanner and along it.
  struct Blocks {
    Index in_bucket = 0;  ///< Around; 0 for a cylinder.
    std::array<Index, 2> crystals{};
    std::array<double, 2> crystal_pitch_mm{};
    std::array<double, 2> block_pitch_mm{};
    bool operator==(const Blocks&) const = default;
  } blocks{};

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
           lines() < (Index{1} << 46) && is_length(tof_bin_ps) && is_length(tof_fwhm_ps) &&
           (!has_blocks() || blocks_fit());
  }

  bool has_blocks() const { return blocks.in_bucket != 0; }

  bool blocks_fit() const {
    const auto is_single = [&](const Segment& s) {
      return s.min_ring_difference == s.max_ring_difference &&
             s.axial_positions == rings - std::abs(s.min_ring_difference);
    };
    const auto is_count = [](Index n) { return n > 0 && n <= 65536; };
    const auto is_pitch = [](double mm) { return mm > 0 && is_length(mm); };
    return is_count(blocks.in_bucket) && std::ranges::all_of(blocks.crystals, is_count) &&
           std::ranges::all_of(blocks.crystal_pitch_mm, is_pitch) &&
           std::ranges::all_of(blocks.block_pitch_mm, is_pitch) &&
           crystals_per_ring % (blocks.in_bucket * blocks.crystals[0]) == 0 &&
           rings % blocks.crystals[1] == 0 && 2 * views == crystals_per_ring && !arc_corrected &&
           std::ranges::all_of(segments, is_single);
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

/// The Siemens mMR's, with the segments in the order of its files: 0, -1, +1 and so on.
inline Sinogram mmr_sinogram(Index span = 1, Index max_difference = 60) {
  Sinogram g{.segments = {{-(span / 2), span / 2, span == 1 ? 64 : 127}},
             .views = 252,
             .tangential_positions = 344,
             .view_is_slower = false,
             .rings = 64,
             .crystals_per_ring = 504,
             .radius_mm = 335,
             .ring_spacing_mm = 4.0625};
  for (Index low = span / 2 + 1; low <= max_difference; low += span) {
    const Index high = std::min(low + span - 1, max_difference);
    const Index planes = low == high ? 64 - low : 127 - 2 * low;
    g.segments.insert(g.segments.end(), {{-high, -low, planes}, {low, high, planes}});
  }
  return g;
}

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

/// The numbers in their rings of the two crystals that a position of an unmerged view joins.
inline std::array<Index, 2> crystals_at(Index view, Index tangential, Index around) {
  return {modulo(view + (tangential >> 1), around),
          modulo(view - ((tangential + 1) >> 1) + around / 2, around)};
}

/// Its inverse. A view of half `around` or more says that the crystals are the other way round.
inline std::array<Index, 2> view_and_position(Index first, Index second, Index around) {
  const Index tangential = modulo(first - second, around) - around / 2;
  return {modulo(first - (tangential >> 1), around), tangential};
}

}  // namespace recko::pet
