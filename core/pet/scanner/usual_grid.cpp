#include "core/pet/scanner/usual_grid.hpp"

#include <numbers>
#include <numeric>

#include "core/base/vectors.hpp"
#include "core/pet/scanner/detectors.hpp"
#include "core/pet/scanner/pair_lines.hpp"
#include "core/pet/scanner/scanners.hpp"

namespace recko::pet {
namespace {

Point face_of(const Crystal& crystal) {
  return moved(crystal.centre, -crystal.depth_mm / 2, crystal.axis);
}

/// Whether the nearest crystals are at about the bore's radius in every direction that has any.
bool is_round(const PairLines& lines) {
  constexpr int sectors = 72;
  std::array<double, sectors> nearest{};
  for (const Crystal& crystal : lines.table().crystals) {
    const auto [x, y, z] = face_of(crystal);
    double& radius =
        nearest[modulo(std::lround(std::atan2(y, x) * sectors / (2 * std::numbers::pi)), sectors)];
    radius = radius > 0 ? std::min(radius, std::hypot(x, y)) : std::hypot(x, y);
  }
  const double bore = lines.bore_radius_mm();
  return std::ranges::all_of(
      nearest, [&](double radius) { return radius == 0 || std::abs(radius / bore - 1) < 0.05; });
}

/// Half the distance between crystals. Their own size stands for that unless they have gaps.
Point usual_voxel(const CrystalTable& table) {
  const auto [across, along] = pitches(table.crystals);
  const auto half = [](double size, double pitch) {
    return (pitch > 1.01 * size && pitch < 1.5 * size ? pitch : size) / 2;
  };
  const Crystal& any = table.crystals[0];
  return {half(any.width_mm, across), half(any.width_mm, across), half(any.height_mm, along)};
}

/// The outermost voxels lie on the outermost faces.
Grid box_of_faces(const CrystalTable& table) {
  Grid grid{{}, usual_voxel(table), {}};
  for (int axis = 0; axis < 3; ++axis) {
    const auto place = [&](const Crystal& crystal) { return face_of(crystal)[axis]; };
    const auto [low, high] = std::ranges::minmax(table.crystals, {}, place);
    grid.shape[axis] = std::llround((place(high) - place(low)) / grid.voxel_mm[axis]) + 1;
    // To a micrometre, so that rounding in a table does not cost the image its mirrors.
    grid.origin_mm[axis] = std::round(500 * (place(low) + place(high))) / 1000 - grid.middle(axis);
  }
  return grid;
}

/// Over what lines of every direction cross.
Grid grid_in_ring(const PairLines& lines) {
  const double radius = std::min(lines.bore_radius_mm(), furthest_line_mm(lines));
  const Grid box = box_of_faces(lines.table());
  const Index width = voxels_across(2 * radius, box.voxel_mm[0]) / 2 * 2 + 1;
  Grid grid = Grid::centred({width, width, box.shape[2]}, box.voxel_mm);
  grid.origin_mm[2] = box.origin_mm[2];
  return grid;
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
  if (rows_of(geometry) == 0 || std::holds_alternative<Sinogram>(geometry)) return std::nullopt;
  const auto* scanner = std::get_if<Scanner>(&geometry);
  if (scanner != nullptr && scanner->rows() == madpet2().rows() &&
      scanner->layers[0].radius_mm == madpet2().layers[0].radius_mm)
    return madpet2_grid();
  const PairLines lines(detectors_of(geometry));
  if (!is_round(lines)) return box_of_faces(lines.table());
  if (scanner == nullptr) return grid_in_ring(lines);
  const Scanner::Layer& front = scanner->layers[0];
  const Point voxel = usual_voxel(lines.table());
  const double length = std::accumulate(scanner->ring_gaps_mm.begin(), scanner->ring_gaps_mm.end(),
                                        static_cast<double>(scanner->rings()) * front.height_mm);
  const Index width = voxels_across(2 * front.radius_mm, voxel[0]);
  return Grid::centred({width, width, voxels_across(length, voxel[2])}, voxel);
}

double furthest_line_mm(const PairLines& lines) {
  double radius = 0;
  for (Index crystal = 0; crystal < lines.crystals(); ++crystal)
    radius = std::max(radius, std::hypot(lines.end(crystal)[0], lines.end(crystal)[1]));
  return radius * std::cos(lines.table().min_angle_deg * std::numbers::pi / 360);
}

std::optional<Grid> whole_grid(Geometry geometry) {
  if (auto* table = std::get_if<CrystalTable>(&geometry)) table->min_angle_deg = 0;
  return usual_grid(geometry);
}

double usual_field_mm(const Lines& lines) {
  const auto* pairs = dynamic_cast<const PairLines*>(&lines);
  if (pairs == nullptr || is_round(*pairs)) return lines.bore_radius_mm();
  double furthest = 0;
  for (const Crystal& crystal : pairs->table().crystals)
    furthest = std::max(furthest, std::hypot(face_of(crystal)[0], face_of(crystal)[1]));
  return std::ceil(furthest + lines.line_spacing_mm());
}

}  // namespace recko::pet
