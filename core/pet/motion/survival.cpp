#include "core/pet/motion/survival.hpp"

#include <numbers>

#include "core/device/kokkos.hpp"
#include "core/pet/image/resample.hpp"
#include "core/pet/models/ray_matrix.hpp"
#include "core/pet/models/ray_tracing.hpp"

namespace recko::pet {
namespace {

constexpr int survival_directions = 16;

void find_parts(Place place, const Warp::Grids& grids, const Pose& pose, const float* bare,
                const float* attenuated, const Vector<float>& parts) {
  const Lattice from(grids.from.shape);
  const Lattice to(grids.to.shape);
  const IndexMap map = IndexMap::of(grids.from, pose, grids.to);
  parallel_for(
      place, "pet::motion::survival", from.voxels(), KOKKOS_LAMBDA(Index j) {
        const Indices at = map(from.indices(j));
        const float all = to.value(bare, at);
        parts(j) = all > 0 ? to.value(attenuated, at) / all : -1;
      });
  fence(place);
}

struct AddSurviving {
  Grid grid;
  double radius_mm;
  const float* sensitivity;
  float* total;
  float* parts = nullptr;
  Grid map_grid{};
  const float* mu = nullptr;
  std::array<Point, survival_directions> ways{};

  /// A hidden voxel comes into view at an end of the scanner, where all lines run across the axis.
  KOKKOS_INLINE_FUNCTION float across_the_axis(const Point& point) const {
    float sum = 0;
    for (const Point& way : ways) {
      double integral = 0;
      walk(map_grid, Path({moved(point, -1e4, way), moved(point, 1e4, way)}),
           [&](const Shape& at, double in, double out) {
             integral += (out - in) * mu[map_grid.voxel(at[0], at[1], at[2])];
           });
      sum += expf(static_cast<float>(-integral));
    }
    return sum / survival_directions;
  }

  KOKKOS_INLINE_FUNCTION void operator()(Index j) const {
    if (!(sensitivity[j] > 0)) return;
    const Point point = grid.centre(grid.indices(j));
    if (!within_radius(point[0], point[1], radius_mm)) return;
    if (parts != nullptr && parts[j] < 0) parts[j] = across_the_axis(point);
    total[j] += sensitivity[j] * (parts != nullptr ? parts[j] : 1);
  }
};

}  // namespace

Survival::Survival(Place place, const Warp::Grids& grids, const Pose& pose,
                   std::span<const float> bare, std::span<const float> attenuated, const MuMap& map)
    : undoing(pose.inverse()),
      parts(memory_of(place), "pet::motion::survival", grids.from.voxels()) {
  find_parts(place, grids, pose, bare.data(),
             Array<float>(memory_of(place), "pet::motion::attenuated", attenuated).data(),
             view(parts.span()));
  const MuMap body = without_air(map);
  map_grid = grid_over(body.grid, std::max(std::max(body.grid.extent(0), body.grid.extent(1)) / 64,
                                           body.grid.voxel_mm[0]));
  mu = {memory_of(place), "pet::motion::map", resampled(body.grid, body.values, map_grid)};
}

void add_surviving(Place place, const Field& field, Survival* survival,
                   std::span<const float> sensitivity, std::span<float> total) {
  AddSurviving kernel{field.grid, field.radius_mm, sensitivity.data(), total.data()};
  if (survival != nullptr) {
    kernel.parts = survival->parts.data();
    kernel.map_grid = survival->map_grid;
    kernel.mu = survival->mu.data();
    for (int k = 0; k < survival_directions; ++k) {
      const double angle = std::numbers::pi * (k + 0.5) / survival_directions;
      kernel.ways[k] = survival->undoing.turned({std::cos(angle), std::sin(angle), 0});
    }
  }
  parallel_for(place, "pet::motion::add_surviving", field.grid.voxels(), kernel);
  fence(place);
}

}  // namespace recko::pet
