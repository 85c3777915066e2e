#include "core/pet/image/phantom.hpp"

#include <algorithm>
#include <numbers>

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

/// Samples the disc on a fine lattice. Along z the overlap is exact.
void draw_disc(const Phantom& phantom, const Disc& disc, const Grid& grid,
               std::vector<float>& image) {
  constexpr int samples = 8;  // A tuning choice.
  const Point centre{disc.x + phantom.centre_mm[0], disc.y + phantom.centre_mm[1],
                     phantom.centre_mm[2]};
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
  for (Index j = sample(1, -disc.radius);
       j <= sample(1, disc.radius) && j < samples * grid.shape[1]; ++j) {
    for (Index i = sample(0, -disc.radius);
         i <= sample(0, disc.radius) && i < samples * grid.shape[0]; ++i) {
      const double room =
          disc.radius * disc.radius - offset(0, i) * offset(0, i) - offset(1, j) * offset(1, j);
      if (room <= 0) continue;
      const double half =
          phantom.kind == Phantom::Kind::sphere ? std::sqrt(room) : phantom.length_mm / 2;
      const double low = index(2, -half);
      const double high = index(2, half);
      for (auto z = static_cast<Index>(low); static_cast<double>(z) < high; ++z) {
        const double overlap =
            std::min(high, static_cast<double>(z + 1)) - std::max(low, static_cast<double>(z));
        image[grid.voxel(i / samples, j / samples, z)] +=
            static_cast<float>(overlap / (samples * samples));
      }
    }
  }
}

}  // namespace

std::vector<float> draw_phantom(const Phantom& phantom, const Grid& grid) {
  std::vector<float> image(grid.voxels());
  const auto discs = phantom.kind == Phantom::Kind::derenzo
                         ? derenzo_rods(phantom)
                         : std::vector<Disc>{{0, 0, phantom.radius_mm}};
  for (const Disc& disc : discs) draw_disc(phantom, disc, grid, image);
  return image;
}

}  // namespace recko::pet
