#include "core/pet/scanner/scanners.hpp"

#include <numbers>

#include "core/base/error.hpp"
#include "core/base/sampling.hpp"
#include "core/base/vectors.hpp"
#include "core/pet/scanner/neighbours.hpp"

namespace recko::pet {
namespace {

using std::numbers::pi;

/// The centres of a row of crystals, about the middle of the row.
std::vector<double> spaced(double size, const std::vector<double>& gaps) {
  std::vector<double> centres{0};
  for (const double gap : gaps) centres.push_back(centres.back() + size + gap);
  const double middle = centres.back() / 2;
  for (double& centre : centres) centre -= middle;
  return centres;
}

CrystalTable crystals_of_modules(const Scanner& scanner) {
  CrystalTable table;
  table.min_module_distance = scanner.min_module_distance;
  if (scanner.layers[0].attenuation_per_mm > 0)
    table.attenuation_per_mm = scanner.layers[0].attenuation_per_mm;
  for (std::int32_t ring = 0; ring < scanner.rings(); ++ring) {
    for (std::int32_t level = 0; level < std::ssize(scanner.layers); ++level) {
      const Scanner::Layer& layer = scanner.layers[level];
      const double z = spaced(layer.height_mm, scanner.ring_gaps_mm)[ring];
      std::int32_t number = 0;
      for (std::int32_t module = 0; module < scanner.modules; ++module) {
        const double angle = 2 * pi * module / static_cast<double>(scanner.modules);
        const Point axis{std::sin(angle), -std::cos(angle), 0};
        for (const double side : spaced(layer.width_mm, scanner.crystal_gaps_mm)) {
          const Point centre = moved({-side * axis[1], side * axis[0], z},
                                     layer.radius_mm + layer.depth_mm / 2, axis);
          table.crystals.push_back({centre, axis, layer.width_mm, layer.height_mm, layer.depth_mm,
                                    0, 1, ring, number++, level, module});
        }
      }
    }
  }
  return table;
}

/// As STIR places them, which turns the first bucket by a little less than half its angle.
void move_into_block(const Sinogram& g, Crystal& crystal) {
  const Sinogram::Blocks& blocks = g.blocks;
  const auto offset = [&](int k, Index number, Index count) {
    const auto place = [&](Index i) {
      const Index block = i / blocks.crystals[k];
      return static_cast<double>(block) * blocks.block_pitch_mm[k] +
             static_cast<double>(i % blocks.crystals[k]) * blocks.crystal_pitch_mm[k];
    };
    return place(number) - place(count - 1) / 2;
  };
  const Index in_bucket = blocks.in_bucket * blocks.crystals[0];
  const Index bucket = crystal.number / in_bucket;
  const double half =
      pi * static_cast<double>(in_bucket) / static_cast<double>(g.crystals_per_ring);
  const double edge = blocks.block_pitch_mm[0] -
                      (static_cast<double>(blocks.crystals[0]) - 0.5) * blocks.crystal_pitch_mm[0];
  const double angle = g.view_offset_rad + half * (static_cast<double>(2 * bucket + 1) -
                                                   2 * edge / blocks.block_pitch_mm[0]);
  const double side = offset(0, crystal.number % in_bucket, in_bucket);
  crystal.axis = {std::sin(angle), -std::cos(angle), 0};
  crystal.centre =
      moved({side * std::cos(angle), side * std::sin(angle), offset(1, crystal.ring, g.rings)},
            g.radius_mm, crystal.axis);
  std::tie(crystal.width_mm, crystal.height_mm) =
      std::pair(blocks.crystal_pitch_mm[0], blocks.crystal_pitch_mm[1]);
}

CrystalTable crystals_of_cylinder(const Sinogram& g) {
  if (!g.has_lengths() || g.rings < 1 || g.rings * g.crystals_per_ring > max_crystals) {
    fail(Status::data,
         "the sinogram's header does not place its crystals: it needs the number of rings and of "
         "detectors per ring, the ring diameter and the distance between rings");
  }
  CrystalTable table;
  const auto around = static_cast<double>(g.crystals_per_ring);
  for (std::int32_t ring = 0; ring < g.rings; ++ring) {
    const double z = (ring - static_cast<double>(g.rings - 1) / 2) * g.ring_spacing_mm;
    for (std::int32_t number = 0; number < g.crystals_per_ring; ++number) {
      const double angle = 2 * pi * number / around + g.view_offset_rad;
      const Point axis{std::sin(angle), -std::cos(angle), 0};
      table.crystals.push_back({moved({0, 0, z}, g.radius_mm, axis), axis,
                                2 * pi * g.radius_mm / around, g.ring_spacing_mm, 0, 0, 1, ring,
                                number});
      if (g.has_blocks()) move_into_block(g, table.crystals.back());
    }
  }
  Index difference = 0;
  for (const auto& segment : g.segments)
    difference = std::max({difference, segment.max_ring_difference, -segment.min_ring_difference});
  if (g.has_blocks()) table.max_ring_difference = difference;
  if (!g.has_blocks())
    table.max_axial_mm = std::min(1e6, (static_cast<double>(difference) + 0.5) * g.ring_spacing_mm);
  // The position that an even count has on one side only is left out.
  const Index furthest = (g.tangential_positions - 1) / 2;
  const double edge = static_cast<double>(furthest) + 0.5;
  const double tilt = g.arc_corrected ? std::asin(std::min(1.0, edge * g.bin_size_mm / g.radius_mm))
                                      : pi * edge / around;
  table.min_angle_deg = std::max(0.0, 180 - 360 * tilt / pi);
  return table;
}

CrystalTable completed(CrystalTable table) {
  Point middle{};
  for (const Crystal& crystal : table.crystals)
    middle = moved(middle, 1 / static_cast<double>(table.size()), crystal.centre);
  for (Crystal& crystal : table.crystals) {
    const Point radial = unit({crystal.centre[0], crystal.centre[1], 0});
    const Point axis = unit(norm(crystal.axis) > 0 ? crystal.axis
                            : norm(radial) > 0     ? radial
                                                   : Point{0, 0, 1});
    const bool inward = dot(axis, difference(crystal.centre, middle)) < -1e-6;
    crystal.axis = inward ? mirrored(axis, 7) : axis;
    crystal.turned = crystal.turned != inward;
  }
  const auto lacks_size = [](const Crystal& c) { return c.width_mm == 0 || c.height_mm == 0; };
  if (std::ranges::none_of(table.crystals, lacks_size)) return table;
  const auto [across, along] = pitches(table.crystals);
  for (Crystal& crystal : table.crystals) {
    if (crystal.width_mm == 0) crystal.width_mm = across;
    if (crystal.height_mm == 0) crystal.height_mm = along;
  }
  return table;
}

}  // namespace

std::array<double, 2> pitches(const std::vector<Crystal>& crystals) {
  std::array<std::vector<double>, 2> found;
  for (std::size_t i = 0; i < crystals.size(); i += crystals.size() / 31 + 1) {
    std::array nearest{1e9, 1e9};
    const Point up = frame_of(crystals[i])[1];
    for (const Crystal& other : crystals) {
      const Point way = difference(other.centre, crystals[i].centre);
      if (dot(way, way) > std::pow(std::max(nearest[0], nearest[1]), 2)) continue;
      const double length = norm(way);
      if (length < 1e-3 || std::abs(dot(way, crystals[i].axis)) > 0.8 * length) continue;
      double& best = nearest[std::abs(dot(way, up)) > 0.7 * length ? 1 : 0];
      best = std::min(best, length);
    }
    for (int k = 0; k < 2; ++k) {
      if (nearest[k] < 1e9) found[k].push_back(nearest[k]);
    }
  }
  std::array result{0.0, 0.0};
  for (int k = 0; k < 2; ++k) result[k] = std::round(median_of(found[k]) * 100) / 100;
  if (result[0] == 0) result[0] = result[1] > 0 ? result[1] : 1;
  if (result[1] == 0) result[1] = result[0];
  return result;
}

Scanner madpet2() {
  return {.layers = {{35.5, 6, 2, 2, 0.087}, {45.75, 8, 2, 2, 0.087}},
          .modules = 18,
          .crystal_gaps_mm = {0.3, 0.6, 0.3},
          .ring_gaps_mm = std::vector<double>(7, 0.3),
          .min_module_distance = 3};
}

Grid madpet2_grid() { return Grid::centred({140, 140, 40}, {0.5, 0.5, 0.5}); }

CrystalTable mmr() {
  CrystalTable table = crystals_of_cylinder(mmr_sinogram());
  for (Crystal& crystal : table.crystals) {
    // Crystals are 20 mm deep, and their lines end 7 mm behind the face.
    crystal.depth_mm = 20;
    crystal.shift_mm = -3;
    crystal.centre = moved(crystal.centre, 3, crystal.axis);
    if (crystal.number % 9 == 0) crystal.efficiency = 0;
  }
  return table;
}

CrystalTable crystals_of(const Geometry& geometry) {
  if (const auto* scanner = std::get_if<Scanner>(&geometry)) return crystals_of_modules(*scanner);
  if (const auto* sinogram = std::get_if<Sinogram>(&geometry))
    return crystals_of_cylinder(*sinogram);
  const auto* table = std::get_if<CrystalTable>(&geometry);
  return table != nullptr ? completed(*table) : CrystalTable{};
}

}  // namespace recko::pet
