#include "core/pet/scanner/detectors.hpp"

#include "core/base/sampling.hpp"
#include "core/base/vectors.hpp"
#include "core/device/runtime.hpp"
#include "core/pet/scanner/neighbours.hpp"
#include "core/pet/scanner/pair_lines.hpp"
#include "core/pet/scanner/scanners.hpp"

namespace recko::pet {
namespace {

/// The sine of a bend that rounded positions can give to a straight row.
constexpr double rounded_bend = 0.006;
/// Crystals that all face the axis to within this sine are a ring.
constexpr double radial_spread = 0.026;

/// The direction of the row of crystals that runs towards `nearest`. `ways` lead to the
/// neighbours, in order of distance. A row that is straight on one side is a flat module's, and
/// one that bends evenly is a ring's.
Point row_direction(const std::vector<Point>& ways, const Point& nearest) {
  const auto is_straight = [&](const Point& way) {
    return std::ranges::any_of(ways, [&](const Point& other) {
      return other != way && norm(cross(unit(way), unit(other))) < rounded_bend;
    });
  };
  const auto opposite = std::ranges::find_if(
      ways, [&](const Point& way) { return dot(unit(way), unit(nearest)) < -0.8; });
  if (opposite == ways.end() || is_straight(nearest)) return unit(nearest);
  if (is_straight(*opposite)) return unit(*opposite);
  return unit(norm(*opposite) < 1.05 * norm(nearest) ? difference(nearest, *opposite) : nearest);
}

/// On the side of the crystal's present axis, which it keeps if its neighbours do not tell.
Point normal_at(const Crystal& crystal, const std::vector<Point>& ways) {
  if (ways.empty()) return crystal.axis;
  const Point first = row_direction(ways, ways[0]);
  const auto beside = std::ranges::find_if(
      ways, [&](const Point& way) { return std::abs(dot(unit(way), first)) < 0.55; });
  const Point normal =
      cross(first, beside != ways.end() ? row_direction(ways, *beside) : Point{0, 0, 1});
  return norm(normal) > 0.5 ? unit(normal) : crystal.axis;
}

/// Their signs are arbitrary.
std::vector<Point> normals_of(const std::vector<Crystal>& crystals) {
  const double reach = 4.2 * std::min(crystals[0].width_mm, crystals[0].height_mm);
  const NearCrystals near(crystals, reach);
  std::vector<Point> normals(crystals.size());
  for_each_range("pet::detectors::normals", std::ssize(crystals), [&](Index begin, Index end) {
    std::vector<Index> found;
    std::vector<Point> ways;
    for (Index i = begin; i < end; ++i) {
      near.find(crystals[i].centre, reach, found);
      ways.clear();
      for (const Index other : found) {
        const Point way = difference(crystals[other].centre, crystals[i].centre);
        if (crystals[other].layer == crystals[i].layer &&
            crystals[other].module == crystals[i].module && way != Point{})
          ways.push_back(way);
      }
      std::ranges::sort(ways, {}, [](const Point& way) { return dot(way, way); });
      normals[i] = normal_at(crystals[i], ways);
    }
  });
  return normals;
}

/// Gives `table` the normals, made as symmetric as its positions are.
void face_normals(CrystalTable& table) {
  const std::vector<Crystal> crystals = crystals_of(table).crystals;
  const std::vector<Point> normals = normals_of(crystals);
  const auto is_radial = [](const Point& normal, const Crystal& crystal) {
    return norm(cross(normal, crystal.axis)) < radial_spread;
  };
  if (std::ranges::equal(normals, crystals, is_radial)) return;
  const PairLines lines(table);
  for (Index i = 0; i < table.size(); ++i) {
    Point sum{};
    for (unsigned axes = 0; axes < 8; ++axes) {
      if (!lines.has_mirror(axes)) continue;
      const Point image = mirrored(normals[lines.mirror_crystal(i, axes)], axes);
      sum = moved(sum, dot(image, normals[i]) < 0 ? -1 : 1, image);
    }
    table.crystals[i].axis = unit(sum);
  }
}

/// The usual distance between a crystal and one before or behind it; 0 for a single layer.
double layer_spacing(const std::vector<Crystal>& crystals) {
  constexpr double furthest_mm = 40;
  std::vector<double> spacings;
  for (std::size_t i = 0; i < crystals.size(); i += crystals.size() / 31 + 1) {
    const Crystal& crystal = crystals[i];
    const double pitch = std::max(crystal.width_mm, crystal.height_mm);
    double nearest = furthest_mm;
    for (const Crystal& other : crystals) {
      const Point way = difference(other.centre, crystal.centre);
      const double deeper = std::abs(dot(way, crystal.axis));
      if (deeper > pitch / 2 && deeper < nearest && dot(other.axis, crystal.axis) > 0.95 &&
          norm(cross(way, crystal.axis)) < pitch)
        nearest = deeper;
    }
    spacings.push_back(nearest < furthest_mm ? nearest : 0);
  }
  return std::round(100 * median_of(spacings)) / 100;
}

}  // namespace

CrystalTable detectors_of(const Geometry& geometry) {
  const auto* given = std::get_if<CrystalTable>(&geometry);
  if (given == nullptr) return crystals_of(geometry);
  CrystalTable table = *given;
  if (std::ranges::count(table.crystals, Point{}, &Crystal::axis) == table.size())
    face_normals(table);
  table = crystals_of(table);
  if (std::ranges::count(table.crystals, 0.0, &Crystal::depth_mm) == table.size()) {
    const double depth = layer_spacing(table.crystals);
    for (Crystal& crystal : table.crystals) crystal.depth_mm = depth;
  }
  if (std::ranges::count(given->crystals, 0.0, &Crystal::width_mm) == table.size()) {
    // Those of a ring are closest at their faces.
    std::vector<Crystal> faces = table.crystals;
    for (Crystal& face : faces) face.centre = moved(face.centre, -face.depth_mm / 2, face.axis);
    const double width = pitches(faces)[0];
    for (Crystal& crystal : table.crystals)
      crystal.width_mm = std::clamp(width, crystal.width_mm / 2, crystal.width_mm);
  }
  return table;
}

CrystalTable ending_at_mean_depth(CrystalTable table) {
  const double mu = table.attenuation_per_mm;
  table.angle_between_centres = true;
  for (Crystal& crystal : table.crystals) {
    const double depth = crystal.depth_mm;
    if (crystal.shift_mm == 0 && depth > 0)
      crystal.shift_mm = 1 / mu - depth / std::expm1(mu * depth) - depth / 2;
  }
  return table;
}

}  // namespace recko::pet
