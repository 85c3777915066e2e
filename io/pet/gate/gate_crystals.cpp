#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/base/vectors.hpp"
#include "io/pet/gate/gate.hpp"

namespace recko::io {
namespace {

/// A ring and a number that no table of a real scanner has.
std::array<std::int32_t, 2> name_of(std::uint64_t volume) {
  return {static_cast<std::int32_t>((volume >> 41U) | (1U << 23U)),
          static_cast<std::int32_t>(volume & 0xffffffU)};
}

std::uint64_t key_of(const Shape& cell) { return Hash().add(cell).value(); }

/// Of a crystal whose table does not give it.
constexpr double usual_size_mm = 12;
constexpr double usual_depth_mm = 30;

double reach_of(const pet::Crystal& crystal) {
  const auto or_else = [](double mm, double usual) { return mm > 0 ? mm : usual; };
  return 0.5 + std::hypot(or_else(crystal.width_mm, usual_size_mm),
                          or_else(crystal.height_mm, usual_size_mm),
                          or_else(crystal.depth_mm, usual_depth_mm)) /
                   2;
}

/// The square of a distance in which depth counts only beyond the crystal's ends.
double remoteness_of(const pet::Crystal& crystal, const Point& place) {
  const Point way = difference(place, crystal.centre);
  const double deeper = std::abs(dot(way, crystal.axis));
  const double beyond = crystal.depth_mm > 0 ? std::max(0.0, deeper - crystal.depth_mm / 2) : 0;
  return dot(way, way) - 0.99 * deeper * deeper + 100 * beyond * beyond;
}

}  // namespace

pet::CrystalTable gate_crystals(GateColumns columns, const std::string& name) {
  constexpr double least_singles = 4;
  struct Sum {
    Point places{};
    double count = 0;
  };
  std::unordered_map<std::uint64_t, Sum> sums;
  double singles = 0;
  while (const auto found = columns.next()) {
    for (const GateSingle& single : found->singles) {
      Sum& sum = sums[single.volume];
      sum = {moved(sum.places, 1, single.place), sum.count + 1};
      ++singles;
    }
    if (sums.size() > 1U << 21U) break;
  }
  if (sums.size() < 2 || sums.size() > 1U << 21U ||
      singles < least_singles * static_cast<double>(sums.size()))
    fail(Status::data,
         "{}: its {:.0f} singles are in {} different volumes or places, too few in each to show "
         "the crystals; give a table of them as scanner.crystals, or with --like",
         name, singles, sums.size());
  pet::CrystalTable table;
  for (const auto& [volume, sum] : sums) {
    const auto [ring, number] = name_of(volume);
    table.crystals.push_back(
        {.centre = moved({}, 1 / sum.count, sum.places), .ring = ring, .number = number});
  }
  std::ranges::sort(table.crystals, {},
                    [](const pet::Crystal& c) { return std::pair(c.centre[2], c.number); });
  return table;
}

GateFinder::GateFinder(const pet::CrystalFinder& names) : names_(names) {
  const auto& crystals = names.table().crystals;
  for (const pet::Crystal& crystal : crystals) cell_mm_ = std::max(cell_mm_, reach_of(crystal));
  for (Index i = 0; i < std::ssize(crystals); ++i)
    cells_[key_of(cell_of(crystals[i].centre))].push_back(i);
}

Shape GateFinder::cell_of(const Point& place) const {
  return {std::llround(place[0] / cell_mm_), std::llround(place[1] / cell_mm_),
          std::llround(place[2] / cell_mm_)};
}

Index GateFinder::find(const GateSingle& single) const {
  const auto [ring, number] = name_of(single.volume);
  Index best = names_.find(ring, number, 0);
  if (best >= 0) return best;
  const auto& crystals = names_.table().crystals;
  const Shape middle = cell_of(single.place);
  double least = std::numeric_limits<double>::max();
  for (Index i = 0; i < 27; ++i) {
    const auto cell = cells_.find(
        key_of({middle[0] + i % 3 - 1, middle[1] + i / 3 % 3 - 1, middle[2] + i / 9 - 1}));
    if (cell == cells_.end()) continue;
    for (const Index crystal : cell->second) {
      const double own = remoteness_of(crystals[crystal], single.place);
      if (own < least &&
          norm(difference(single.place, crystals[crystal].centre)) <= reach_of(crystals[crystal]))
        std::tie(least, best) = std::pair(own, crystal);
    }
  }
  return best;
}

}  // namespace recko::io
