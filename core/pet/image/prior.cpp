#include "core/pet/image/prior.hpp"

#include "core/base/vectors.hpp"
#include "core/device/voxel_runs.hpp"
#include "core/device/warp.hpp"

namespace recko::pet {
namespace {

struct Quadratic {
  KOKKOS_INLINE_FUNCTION void operator()(float own, float other, float& slope, float& bend) const {
    slope = own - other;
    bend = 1;
  }
};

struct RelativeDifference {
  float gamma;
  float epsilon;

  KOKKOS_INLINE_FUNCTION void operator()(float own, float other, float& slope, float& bend) const {
    const float d = own - other;
    const float below = own + other + gamma * fabsf(d) + epsilon;
    const float inverse = below > 1e-30F ? 1 / below : 0;
    const float ratio = (2 * other + epsilon) * inverse;
    slope = d * inverse * (1 + ratio);
    bend = 2 * ratio * ratio * inverse;
  }
};

template <class Potential, bool is_guided>
struct Differentiate {
  Potential potential;
  Extents size;
  Packet<float, 8> weights;  // For the axes along which a neighbour is off: 1 = x, 2 = y, 4 = z.
  const float* kappa;
  const float* anatomy;
  const float* limits;
  const float* image;
  float* gradient;
  float* curvature;

  KOKKOS_INLINE_FUNCTION void operator()(const VoxelRun& run) const {
    float* __restrict slopes = gradient + run.line;
    float* __restrict bends = curvature + run.line;
    for (int x = run.begin; x < run.end; ++x) slopes[x] = bends[x] = 0;
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const int dx = neighbour % 3 - 1;
      const int dy = neighbour / 3 % 3 - 1;
      const int dz = neighbour / 9 - 1;
      if (neighbour == 13) continue;
      const ShiftedRun near(size, run, dx, dy, dz);
      const Index other = near.line;
      const float weight = weights.at[dx * dx + 2 * dy * dy + 4 * dz * dz];
      for (int x = near.begin; x < near.end; ++x) {
        float slope = 0;
        float bend = 0;
        potential(image[run.line + x], image[other + x], slope, bend);
        float strength =
            kappa != nullptr ? weight * kappa[run.line + x] * kappa[other + x] : weight;
        if constexpr (is_guided) {
          const float gap = fabsf(anatomy[run.line + x] - anatomy[other + x]);
          strength *=
              (gap > limits[run.line + x] ? 0 : 0.5F) + (gap > limits[other + x] ? 0 : 0.5F);
        }
        slopes[x] += strength * slope;
        bends[x] += strength * bend;
      }
    }
  }
};

}  // namespace

void differentiate_prior(Place place, const Prior& prior, const Grid& grid,
                         std::span<const float> kappa, const Likeness& likeness,
                         std::span<const float> image, std::span<float> gradient,
                         std::span<float> curvature) {
  Packet<float, 8> weights{};
  for (unsigned axes = 1; axes < 8; ++axes) {
    const double distance = norm(difference(grid.voxel_mm, mirrored(grid.voxel_mm, axes))) / 2;
    weights.at[axes] = static_cast<float>(prior.beta * grid.voxel_mm[0] / distance);
  }
  const Extents size(grid.shape);
  const auto launch_as = [&](auto potential, auto is_guided) {
    for_each_run(place, "pet::prior::differentiate", size,
                 Differentiate<decltype(potential), decltype(is_guided)::value>{
                     potential, size, weights, kappa.empty() ? nullptr : kappa.data(),
                     likeness.values.data(), likeness.limits.data(), image.data(), gradient.data(),
                     curvature.data()});
  };
  const auto launch = [&](auto potential) {
    likeness.values.size() > 0 ? launch_as(potential, std::true_type())
                               : launch_as(potential, std::false_type());
  };
  if (prior.kind == Prior::Kind::quadratic) return launch(Quadratic());
  launch(RelativeDifference{static_cast<float>(prior.gamma), static_cast<float>(prior.epsilon)});
}

}  // namespace recko::pet
