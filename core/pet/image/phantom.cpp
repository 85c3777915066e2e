#include "core/pet/image/phantom.hpp"

#include <algorithm>
#include <numbers>

#include "core/base/vectors.hpp"
#include "core/pet/image/nema_phantom.hpp"

namespace recko::pet {
namespace {

struct Disc {
  double x;
  double y;
  double radius;
};

/// Each sector is a triangle of rods whose tip points at the centre. The first points up.
std::vector<Disc> derenzo_rods(const Phantom& phantom) {
  std::vector<Disc> rods;
  const auto sectors = static_cast<double>(phantom.rod_diameters_mm.size());
  const double half_angle = std::numbers::pi / std::max(6.0, sectors);
  double angle = 0;
  for (const double diameter : phantom.rod_diameters_mm) {
    const double tip = (diameter / 2 + 0.05 * phantom.radius_mm) / std::sin(half_angle);
    for (int rank = 0; tip + rank * diameter < phantom.radius_mm; ++rank) {
      const double out = tip + rank * std::numbers::sqrt3 * diameter;
      for (int i = 0; i <= rank; ++i) {
        const double side = (2 * i - rank) * diameter;
        if (std::hypot(out, side) + diameter / 2 > phantom.radius_mm ||
            std::abs(side) > (out - tip) * std::tan(half_angle) * (1 + 1e-9)) {
          continue;
        }
        rods.push_back({out * std::sin(angle) + side * std::cos(angle),
                        side * std::sin(angle) - out * std::cos(angle), diameter / 2});
      }
    }
    angle += 2 * std::numbers::pi / sectors;
  }
  return rods;
}

/// Adds a solid within `radius` of a line along z. `reach(x, y)` gives its two ends at a place, all
/// from `centre`. It is sampled on a fine lattice across, and along z the overlap is exact.
template <class Reach>
void add_solid(const Point& centre, double radius, const Reach& reach, double value,
               const Grid& grid, std::vector<float>& image) {
  constexpr int samples = 8;  // A tuning choice.
  const auto index = [&](int axis, double offset) {
    const double at = (centre[axis] + offset - grid.low_edge(axis)) / grid.voxel_mm[axis];
    return std::clamp(at, 0.0, static_cast<double>(grid.shape[axis]));
  };
  const auto sample = [&](int axis, double offset) {
    return static_cast<Index>(samples * index(axis, offset));
  };
  const auto offset = [&](int axis, Index i) {
    return grid.low_edge(axis) + (static_cast<double>(i) + 0.5) / samples * grid.voxel_mm[axis] -
           centre[axis];
  };
  for (Index j = sample(1, -radius); j <= sample(1, radius) && j < samples * grid.shape[1]; ++j) {
    for (Index i = sample(0, -radius); i <= sample(0, radius) && i < samples * grid.shape[0]; ++i) {
      const std::array<double, 2> ends = reach(offset(0, i), offset(1, j));
      if (ends[0] >= ends[1]) continue;
      const double low = index(2, ends[0]);
      const double high = index(2, ends[1]);
      for (auto z = static_cast<Index>(low); static_cast<double>(z) < high; ++z) {
        const double overlap =
            std::min(high, static_cast<double>(z + 1)) - std::max(low, static_cast<double>(z));
        image[grid.voxel(i / samples, j / samples, z)] +=
            static_cast<float>(value * overlap / (samples * samples));
      }
    }
  }
}

/// A sphere, or with a length, a cylinder.
void add_round(const Point& centre, double radius, double length, double value, const Grid& grid,
               std::vector<float>& image) {
  const auto reach = [&](double x, double y) {
    const double room = radius * radius - x * x - y * y;
    const double half = room <= 0 ? 0 : length > 0 ? length / 2 : std::sqrt(room);
    return std::array{-half, half};
  };
  add_solid(centre, radius, reach, value, grid, image);
}

/// The body around its lung, or the lung.
void add_nema_part(const Point& centre, bool lung, double value, const Grid& grid,
                   std::vector<float>& image) {
  const auto reach = [&](double x, double y) {
    const bool is_in =
        nema::depth_in_body(x, y) > 0 && (std::hypot(x, y) < nema::lung_radius_mm) == lung;
    return is_in ? std::array{-nema::long_end_mm, nema::short_end_mm} : std::array{0.0, 0.0};
  };
  add_solid(centre, lung ? nema::lung_radius_mm : nema::large_radius_mm, reach, value, grid, image);
}

}  // namespace

std::vector<float> draw_phantom(const Phantom& phantom, const Grid& grid) {
  std::vector<float> image(grid.voxels());
  if (phantom.kind == Phantom::Kind::nema_iq) {
    add_nema_part(phantom.centre_mm, false, 1, grid, image);
    for (std::size_t i = 0; i < nema::diameters_mm.size(); ++i)
      add_round(nema::Ring{phantom.centre_mm}.sphere(i), nema::diameters_mm[i] / 2, 0,
                phantom.ratio - 1, grid, image);
    return image;
  }
  const auto discs = phantom.kind == Phantom::Kind::derenzo
                         ? derenzo_rods(phantom)
                         : std::vector<Disc>{{0, 0, phantom.radius_mm}};
  for (const Disc& disc : discs)
    add_round(moved(phantom.centre_mm, 1, {disc.x, disc.y, 0}), disc.radius,
              phantom.kind == Phantom::Kind::sphere ? 0 : phantom.length_mm, 1, grid, image);
  return image;
}

std::vector<float> draw_density(const Phantom& phantom, const Grid& grid) {
  Phantom solid = phantom;
  solid.ratio = 1;
  if (solid.kind == Phantom::Kind::derenzo) solid.kind = Phantom::Kind::cylinder;
  std::vector<float> image = draw_phantom(solid, grid);
  if (solid.kind == Phantom::Kind::nema_iq)
    add_nema_part(phantom.centre_mm, true, nema::lung_density, grid, image);
  return image;
}

}  // namespace recko::pet
