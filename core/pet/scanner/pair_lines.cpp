#include "core/pet/scanner/pair_lines.hpp"

#include <map>
#include <numbers>

#include "core/base/hash.hpp"
#include "core/base/vectors.hpp"
#include "core/pet/scanner/scanners.hpp"

namespace recko::pet {
namespace {

/// Single precision rounds a position of half a metre by a sixth of this.
constexpr double rounding_mm = 2e-4;

bool is_image(const Crystal& image, const Crystal& of, unsigned axes, double tolerance) {
  return norm(difference(image.centre, mirrored(of.centre, axes))) <= tolerance &&
         norm(difference(image.axis, mirrored(of.axis, axes))) <= tolerance &&
         image.width_mm == of.width_mm && image.height_mm == of.height_mm &&
         image.depth_mm == of.depth_mm && image.shift_mm == of.shift_mm;
}

/// Finds the crystals that lie within the rounding of a point.
class CrystalLattice {
 public:
  explicit CrystalLattice(const std::vector<Crystal>& crystals) {
    for (std::int32_t i = 0; i < std::ssize(crystals); ++i)
      cells_.emplace(key(crystals[i].centre), i);
  }

  /// The first that `accept` takes, or -1.
  template <class Accept>
  std::int32_t find(const Point& point, const Accept& accept) const {
    for (unsigned corner = 0; corner < 8; ++corner) {
      auto [it, end] =
          cells_.equal_range(key(moved(point, rounding_mm, mirrored({1, 1, 1}, corner))));
      for (; it != end; ++it) {
        if (accept(it->second)) return it->second;
      }
    }
    return -1;
  }

 private:
  static std::uint64_t key(const Point& point) {
    std::uint64_t hash = 0;
    for (const double mm : point)
      hash = scramble(hash + static_cast<std::uint64_t>(std::llround(mm * 7)) + 1);
    return hash;
  }

  std::unordered_multimap<std::uint64_t, std::int32_t> cells_;
};

Index cyclic_distance(Index a, Index b, Index count) {
  return std::min(std::abs(a - b), count - std::abs(a - b));
}

/// Whether modules go to modules, and where that matters, neighbours to neighbours.
bool keeps_modules(const CrystalTable& table, Index modules,
                   const std::vector<std::int32_t>& images) {
  std::map<Index, Index> goes_to;
  for (Index i = 0; i < table.size(); ++i) {
    const Index to = table.crystals[images[i]].module;
    if (goes_to.try_emplace(table.crystals[i].module, to).first->second != to) return false;
  }
  return modules == 0 || table.min_module_distance <= 1 ||
         std::ranges::all_of(goes_to, [&](const auto& entry) {
           const auto next = goes_to.find((entry.first + 1) % modules);
           return next != goes_to.end() &&
                  cyclic_distance(entry.second, next->second, modules) == 1;
         });
}

/// Whether the angles between the directions that the file gives stay as they are.
bool keeps_angles(const CrystalTable& table, const std::vector<std::int32_t>& images) {
  Index changed = 0;
  for (Index i = 0; i < table.size(); ++i)
    changed += table.crystals[i].turned != table.crystals[images[i]].turned ? 1 : 0;
  return !table.angle_between_axes || changed % table.size() == 0;
}

/// Interleaves 10 bits of each coordinate, and leaves every second bit for the line's other end.
/// 511.9 keeps the levels below 1024.
std::uint64_t curve_code(const Point& point, double reach) {
  std::uint64_t code = 0;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const auto level = static_cast<std::uint64_t>(511.9 * (1 + point[axis] / reach));
    for (unsigned bit = 0; bit < 10; ++bit) code |= ((level >> bit) & 1U) << (6 * bit + 2 * axis);
  }
  return code;
}

/// CASToR, whose directions have single precision, lets an angle fall short by 1e-4.
double largest_cosine(const CrystalTable& table) {
  const double slack = table.angle_between_axes ? 1e-4 : 0;
  return std::cos(std::max(0.0, table.min_angle_deg * std::numbers::pi / 180 - slack)) + 1e-9;
}

}  // namespace

PairLines::PairLines(const Geometry& geometry)
    : table_(crystals_of(geometry)),
      rule_{largest_cosine(table_), table_.max_axial_mm, table_.max_ring_difference,
            table_.min_module_distance} {
  for (const Crystal& crystal : table_.crystals)
    rule_.modules = std::max(rule_.modules, Index{crystal.module} + 1);
  find_mirrors();
  double reach = 1;
  for (const Crystal& crystal : table_.crystals) {
    const Point point = moved(crystal.centre, crystal.shift_mm, crystal.axis);
    const Point& place = table_.angle_between_centres ? crystal.centre : point;
    // CASToR takes the cosine from x and y alone, also for a crystal that is tilted.
    const Point way =
        table_.angle_between_axes ? mirrored(crystal.axis, crystal.turned ? 7 : 0) : place;
    const double radius = table_.angle_between_axes ? 1 : std::hypot(place[0], place[1]);
    ends_.push_back({point, {way[0], way[1]}, radius, crystal.centre[2], 0, crystal.module});
    for (const double mm : point) reach = std::max(reach, std::abs(mm));
  }
  for (LineEnd& end : ends_) end.code = curve_code(end.point, reach);
  count_rings();
}

void PairLines::count_rings() {
  std::vector<std::tuple<Index, double, Index>> sorted;
  sorted.reserve(ends_.size());
  for (Index i = 0; i < crystals() - table_.clusters; ++i)
    sorted.emplace_back(table_.crystals[i].layer, level(i), i);
  std::ranges::sort(sorted);
  for (std::size_t i = 1; i < sorted.size(); ++i) {
    const auto& [layer, z, crystal] = sorted[i];
    const auto& [last_layer, last_z, last] = sorted[i - 1];
    const bool is_next = z - last_z > table_.crystals[crystal].height_mm / 8;
    ends_[crystal].ring = layer != last_layer ? 0 : ends_[last].ring + (is_next ? 1 : 0);
  }
}

void PairLines::find_mirrors() {
  std::vector<Crystal>& all = table_.crystals;
  const CrystalLattice lattice(all);
  for (std::int32_t i = 0; i < crystals(); ++i) mirrored_[0].push_back(i);
  for (unsigned axes = 1; axes < 8 && table_.clusters == 0; ++axes) {
    std::vector<std::int32_t> images;
    for (const Crystal& crystal : all) {
      const auto image = lattice.find(mirrored(crystal.centre, axes), [&](Index i) {
        return is_image(all[i], crystal, axes, rounding_mm);
      });
      if (image < 0) break;
      images.push_back(image);
    }
    if (images.size() < all.size() || !keeps_modules(table_, rule_.modules, images) ||
        !keeps_angles(table_, images))
      continue;
    if (std::ranges::all_of(mirrored_[0], [&](Index i) { return images[images[i]] == i; }))
      mirrored_[axes] = std::move(images);
  }
  // Each crystal and its image take their mean, one mirror after another.
  for (unsigned axes = 1; axes < 8; ++axes) {
    for (Index i = 0; i < std::ssize(mirrored_[axes]); ++i) {
      Crystal& image = all[mirrored_[axes][i]];
      for (Point Crystal::* field : {&Crystal::centre, &Crystal::axis}) {
        const Point mean = moved({}, 0.5, moved(all[i].*field, 1, mirrored(image.*field, axes)));
        all[i].*field = mean;
        image.*field = mirrored(mean, axes);
      }
    }
  }
  for (unsigned axes = 1; axes < 8; ++axes) {
    const auto exact = [&](Index i) {
      return is_image(all[mirrored_[axes][i]], all[i], axes, 1e-11);
    };
    if (has_mirror(axes) && !std::ranges::all_of(mirrored_[0], exact)) mirrored_[axes].clear();
  }
}

double PairLines::cosine_around(Index a, Index b) const {
  const LineEnd& p = ends_[a];
  const LineEnd& q = ends_[b];
  return (p.heading[0] * q.heading[0] + p.heading[1] * q.heading[1]) /
         std::max(1e-30, p.radius * q.radius);
}

std::optional<Line> PairLines::line(Index row) const {
  const auto [first, second] = pair(row);
  if (first >= second || !in_coincidence(first, second) || end(first) == end(second))
    return std::nullopt;
  return Line{end(first), end(second)};
}

Index PairLines::mirror_row(Index row, unsigned axes) const {
  const auto [first, second] = pair(row);
  return this->row(mirrored_[axes][first], mirrored_[axes][second]);
}

/// The distance to the nearest face. A scanner that closes over the axis, as a helmet does, has no
/// bore, and then it is the distance to the furthest crystal.
double PairLines::bore_radius_mm() const {
  double nearest = 1e6;
  double furthest = 0;
  for (const Crystal& crystal : table_.crystals) {
    const double radius = std::hypot(crystal.centre[0], crystal.centre[1]);
    const double to_plane =
        crystal.centre[0] * crystal.axis[0] + crystal.centre[1] * crystal.axis[1];
    nearest =
        std::min(nearest, (to_plane > 0.3 * radius ? to_plane : radius) - crystal.depth_mm / 2);
    furthest = std::max(furthest, radius);
  }
  return std::round(1e6 * (nearest > 0.2 * furthest ? nearest : furthest)) / 1e6;
}

}  // namespace recko::pet
