#include "core/pet/image/anatomy.hpp"

#include <algorithm>
#include <cfloat>

#include "core/base/vectors.hpp"
#include "core/device/voxel_runs.hpp"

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

/// The distance in value within which `count` neighbours lie. `gaps` is room to work in.
float limit_of(const Shape& shape, std::span<const float> anatomy, Index voxel, int reach,
               Index count, std::vector<float>& gaps) {
  const Index x = voxel % shape[0];
  const Index y = voxel / shape[0] % shape[1];
  const Index z = voxel / shape[0] / shape[1];
  const auto within = [&](Index at, int axis) { return at >= 0 && at < shape[axis]; };
  gaps.clear();
  for_each_offset(reach, [&](int, int dx, int dy, int dz) {
    if (within(x + dx, 0) && within(y + dy, 1) && within(z + dz, 2))
      gaps.push_back(
          std::abs(anatomy[voxel] - anatomy[voxel + dx + shape[0] * (dy + shape[1] * dz)]));
  });
  std::erase_if(gaps, [](float gap) { return std::isnan(gap); });
  if (gaps.empty()) return 0;
  // A voxel at the edge of the grid, or in a single plane, chooses the same share of those it has.
  const Index side = 2 * reach + 1;
  const Index others = side * side * side - 1;
  const auto last = gaps.begin() + divide_up(count * (std::ssize(gaps) - 1), others);
  std::ranges::nth_element(gaps, last);
  return *last;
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
    : values(memory_of(place), "pet::anatomy::values", anatomy) {
  // Resampling leaves rounding errors, which must not break ties.
  float slack = 0;
  for (const float value : anatomy) slack = std::fmax(slack, 16 * FLT_EPSILON * std::abs(value));
  std::vector<float> found(anatomy.size());
  for_each_range("pet::anatomy::limits", grid.voxels(), [&](Index begin, Index end) {
    std::vector<float> gaps;
    for (Index j = begin; j < end; ++j)
      found[j] = slack + limit_of(grid.shape, anatomy, j, reach, count, gaps);
  });
  limits = {memory_of(place), "pet::anatomy::limits", found};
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
