#include "core/pet/scanner/usual_grid.hpp"

#include <numbers>
#include <numeric>

#include "core/pet/scanner/pair_lines.hpp"
#include "core/pet/scanner/scanners.hpp"

namespace recko::pet {
namespace {

/// Half a crystal's pitch, over what lines of every direction cross.
Grid grid_for_table(const Geometry& geometry) {
  const PairLines lines(geometry);
  double low = 1e6;
  double high = -1e6;
  double radius = 0;
  for (Index crystal = 0; crystal < lines.crystals(); ++crystal) {
    const Point& end = lines.end(crystal);
    low = std::min(low, end[2]);
    high = std::max(high, end[2]);
    radius = std::max(radius, std::hypot(end[0], end[1]));
  }
  radius = std::min(lines.bore_radius_mm(),
                    radius * std::cos(lines.table().min_angle_deg * std::numbers::pi / 360));
  const double across = lines.line_spacing_mm() / 2;
  const double along = lines.axial_spacing_mm(0) / 2;
  const Index width = voxels_across(2 * radius, across) / 2 * 2 + 1;
  return Grid::centred({width, width, std::llround((high - low) / along) + 1},
                       {across, across, along});
}

/// Planes half a ring apart. If the header does not count the rings, the longest segment does.
Index planes_for(const Sinogram& g) {
  if (g.rings > 0) return 2 * g.rings - 1;
  Index planes = 1;
  for (const Sinogram::Segment& s : g.segments) {
    const bool merged = s.min_ring_difference != s.max_ring_difference;
    planes = std::max(planes, merged ? s.axial_positions : 2 * s.axial_positions - 1);
  }
  return planes;
}

}  // namespace

Index voxels_across(double extent, double voxel) {
  return static_cast<Index>(std::clamp(std::ceil(extent / voxel - 1e-6), 1.0, 0x1p31));
}

double axial_middle(const CrystalTable& table) {
  const auto [low, high] =
      std::ranges::minmax(table.crystals, {}, [](const Crystal& c) { return c.centre[2]; });
  return std::round(500 * (low.centre[2] + high.centre[2])) / 1000;
}

std::optional<Grid> usual_grid(const Geometry& geometry) {
  if (const auto* g = std::get_if<Sinogram>(&geometry); g != nullptr && g->has_lengths()) {
    const double size =
        g->bin_size_mm > 0 ? g->bin_size_mm : make_lines(geometry)->line_spacing_mm();
    const Index width = g->tangential_positions / 2 * 2 + 1;
    return Grid::centred({width, width, planes_for(*g)}, {size, size, g->ring_spacing_mm / 2});
  }
  if (std::holds_alternative<CrystalTable>(geometry)) return grid_for_table(geometry);
  const auto* scanner = std::get_if<Scanner>(&geometry);
  if (scanner == nullptr) return std::nullopt;
  const Scanner::Layer& front = scanner->layers.front();
  if (scanner->rows() == madpet2().rows() && front.radius_mm == madpet2().layers.front().radius_mm)
    return madpet2_grid();
  const double length = std::accumulate(scanner->ring_gaps_mm.begin(), scanner->ring_gaps_mm.end(),
                                        static_cast<double>(scanner->rings()) * front.height_mm);
  const Index width = voxels_across(2 * front.radius_mm, front.width_mm / 2);
  return Grid::centred({width, width, voxels_across(length, front.height_mm / 2)},
                       {front.width_mm / 2, front.width_mm / 2, front.height_mm / 2});
}

}  // namespace recko::pet
