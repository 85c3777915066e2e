#include "core/pet/image/anatomy.hpp"

#include <algorithm>
#include <cfloat>
#include <cstring>

#include "core/base/vectors.hpp"
#include "core/device/voxel_runs.hpp"
#include "core/pet/image/trilinear.hpp"

namespace recko::pet {
namespace {

constexpr int kernel_side = 2 * AnatomyKernel::reach + 1;
constexpr int kernel_taps = kernel_side * kernel_side * kernel_side;

/// Calls visit(tap, dx, dy, dz) for a cube.
template <class Visit>
void for_each_offset(int reach, const Visit& visit) {
  int tap = 0;
  for (int dz = -reach; dz <= reach; ++dz) {
    for (int dy = -reach; dy <= reach; ++dy) {
      for (int dx = -reach; dx <= reach; ++dx) visit(tap++, dx, dy, dz);
    }
  }
}

/// Finds the distance in value within which `count` neighbours lie. Floats that are not negative
/// are in the order of their bits, so it takes one bit after the other, with no sorting.
template <int reach>
struct FindLimits {
  static constexpr int side = 2 * reach + 1;
  static constexpr int all = side * side * side;

  Lattice lattice;
  const float* values;
  int count;
  float slack;
  float* limits;

  KOKKOS_INLINE_FUNCTION void operator()(Index j) const {
    constexpr std::int32_t unknown = 0x7fffffff;
    const Indices own = lattice.indices(j);
    std::array<std::int32_t, round_up(all, 8)> gaps{};
    int known = 0;
    for (int tap = 0; tap < static_cast<int>(gaps.size()); ++tap) {
      const std::array steps{tap % side - reach, tap / side % side - reach,
                             tap / (side * side) - reach};
      bool within = tap < all;
      for (int axis = 0; axis < 3; ++axis) {
        const int at = static_cast<int>(own[axis]) + steps[axis];
        within = within && at >= 0 && at < lattice.shape[axis];
      }
      const int apart = steps[0] + lattice.shape[0] * (steps[1] + lattice.shape[1] * steps[2]);
      const float gap = within ? fabsf(values[j] - values[j + apart]) : -1;
      known += gap >= 0 ? 1 : 0;
      gaps[tap] = unknown;
      if (gap >= 0) memcpy(&gaps[tap], &gap, sizeof(gap));
    }
    // A voxel at the edge of the grid, or in a single plane, chooses the same share of those it
    // has.
    const int rank = (count * (known - 1) + all - 2) / (all - 1);
    std::int32_t bits = 0;
    for (std::int32_t bit = 1 << 30; bit > 0 && known > 0; bit /= 2) {
      int below = 0;
      for (const std::int32_t gap : gaps) below += gap < bits + bit ? 1 : 0;
      bits += below <= rank ? bit : 0;
    }
    float limit = 0;
    memcpy(&limit, &bits, sizeof(limit));
    limits[j] = slack + limit;
  }
};

template <int reach>
void find_limits(Place place, const Grid& grid, Index count, float slack,
                 const Likeness& likeness) {
  parallel_for(place, "pet::anatomy::limits", grid.voxels(),
               FindLimits<reach>{Lattice(grid.shape), likeness.values.data(),
                                 static_cast<int>(count), slack, likeness.limits.data()});
}

template <bool adjoint>
struct SumChosen {
  Extents size;
  const float* taps;
  const float* values;
  const float* limits;
  const float* scales;
  const float* from;
  float* to;

  KOKKOS_INLINE_FUNCTION void operator()(const VoxelRun& run) const {
    float* __restrict out = to + run.line;
    for (int x = run.begin; x < run.end; ++x) out[x] = 0;
    for (int number = 0; number < kernel_taps; ++number) {
      const ShiftedRun near(size, run, number % kernel_side - AnatomyKernel::reach,
                            number / kernel_side % kernel_side - AnatomyKernel::reach,
                            number / (kernel_side * kernel_side) - AnatomyKernel::reach);
      const float tap = taps[number];
      for (int x = near.begin; x < near.end; ++x) {
        const Index row = (adjoint ? near.line : run.line) + x;
        const float term = tap * scales[row] * from[near.line + x];
        out[x] += fabsf(values[run.line + x] - values[near.line + x]) > limits[row] ? 0 : term;
      }
    }
  }
};

}  // namespace

Likeness::Likeness(const Grid& grid, std::span<const float> anatomy, int reach, Index count,
                   Place place)
    : values(memory_of(place), "pet::anatomy::values", anatomy),
      limits(memory_of(place), "pet::anatomy::limits", grid.voxels()) {
  // Resampling leaves rounding errors, which must not break ties.
  float slack = 0;
  for (const float value : anatomy) slack = std::fmax(slack, 16 * FLT_EPSILON * std::abs(value));
  (reach == 1 ? find_limits<1> : find_limits<AnatomyKernel::reach>)(place, grid, count, slack,
                                                                    *this);
}

AnatomyKernel::AnatomyKernel(const Grid& grid, Likeness likeness, double fwhm_mm,
                             std::span<const float> support, Place place)
    : shape_(grid.shape),
      place_(place),
      likeness_(std::move(likeness)),
      scales_(memory_of(place), "pet::anatomy::scales", support),
      scratch_(memory_of(place), "pet::anatomy::scratch", grid.voxels()) {
  std::vector<float> taps(kernel_taps);
  for_each_offset(reach, [&](int tap, int dx, int dy, int dz) {
    const double mm = norm({dx * grid.voxel_mm[0], dy * grid.voxel_mm[1], dz * grid.voxel_mm[2]});
    taps[tap] = static_cast<float>(std::exp2(-std::pow(2 * mm / fwhm_mm, 2)));
  });
  taps_ = {memory_of(place), "pet::anatomy::taps", taps};
  const Array<float> sums(memory_of(place), "pet::anatomy::sums", support);
  apply(sums.span(), false);
  std::vector<float> scales = sums.to_vector();
  for (float& scale : scales) scale = scale > 0 ? 1 / scale : 0;
  scales_.assign(scales);
}

void AnatomyKernel::apply(std::span<float> image, bool adjoint) const {
  const Memory memory = memory_of(place_);
  copy_bytes(memory, scratch_.data(), memory, image.data(), scratch_.bytes());
  const Extents size(shape_);
  const auto launch = [&](auto way) {
    for_each_run(place_, "pet::anatomy::kernel", size,
                 SumChosen<decltype(way)::value>{size, taps_.data(), likeness_.values.data(),
                                                 likeness_.limits.data(), scales_.data(),
                                                 scratch_.data(), image.data()});
  };
  adjoint ? launch(std::true_type()) : launch(std::false_type());
}

}  // namespace recko::pet
