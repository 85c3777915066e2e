#include "core/pet/image/image_kernels.hpp"

#include "core/base/vectors.hpp"
#include "core/device/voxel_runs.hpp"
#include "core/device/warp.hpp"

namespace recko::pet {
namespace {

struct Fold {
  FrameLanes lanes;
  Vector<const float> plain;
  float* folded;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const { lanes.fold(i, plain(i), folded); }
};

struct Unfold {
  FrameLanes lanes;
  const float* folded;
  Vector<float> plain;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const { plain(i) = lanes.unfold(i, folded); }
};

struct Convolve {
  Extents size;
  int axis;
  Vector<const float> taps;
  const float* from;
  float* to;

  KOKKOS_INLINE_FUNCTION void operator()(const VoxelRun& run) const {
    const int reach = static_cast<int>(taps.size()) / 2;
    float* __restrict out = to + run.line;
    for (int x = run.begin; x < run.end; ++x) out[x] = 0;
    for (int shift = -reach; shift <= reach; ++shift) {
      const ShiftedRun near(size, run, axis == 0 ? shift : 0, axis == 1 ? shift : 0,
                            axis == 2 ? shift : 0);
      const float* __restrict in = from;
      const float tap = taps(shift + reach);
      for (int x = near.begin; x < near.end; ++x) out[x] += tap * in[near.line + x];
    }
  }
};

}  // namespace

void combine_images(Place place, float keep, float factor, std::span<const float> from,
                    std::span<float> to) {
  const auto in = view(from);
  const auto out = view(to);
  parallel_for(
      place, "pet::image::combine", std::ssize(to),
      KOKKOS_LAMBDA(Index j) { out(j) = (keep == 0 ? 0 : keep * out(j)) + factor * in(j); });
}

void multiply_images(Place place, double factor, std::span<const float> a, std::span<const float> b,
                     std::span<float> to) {
  const auto left = view(a);
  const auto right = view(b);
  const auto out = view(to);
  parallel_for(
      place, "pet::image::multiply", std::ssize(to),
      KOKKOS_LAMBDA(Index j) { out(j) = static_cast<float>(left(j) * (right(j) * factor)); });
}

float largest_of(Place place, std::span<const float> values) {
  const auto from = view(values);
  const auto body = KOKKOS_LAMBDA(Index i, float& most) { most = from(i) > most ? from(i) : most; };
  float largest = 0;
  const Kokkos::Max<float> result(largest);
  parallel_reduce(place, "pet::image::largest", std::ssize(values), body, result);
  return std::max(largest, 0.0F);
}

void transpose(Place place, Index fast, std::span<const float> from, std::span<float> to) {
  const auto source = view(from);
  const auto target = view(to);
  const Index slow = std::ssize(from) / fast;
  // Neighbours read the same lines of memory, 8 values from each.
  const Index blocks = divide_up(fast, 8);
  parallel_for(
      place, "pet::image::transpose", blocks * slow, KOKKOS_LAMBDA(Index i) {
        const Index row = i % slow;
        const Index first = i / slow * 8;
        for (Index k = first; k < std::min(fast, first + 8); ++k)
          target(k * slow + row) = source(row * fast + k);
      });
}

void keep_cells(Place place, std::span<const std::uint8_t> kept, int lanes,
                std::span<const float> from, std::span<float> to) {
  const auto marks = view(kept);
  const auto in = view(from);
  const auto out = view(to);
  const unsigned shift = count_bits(lanes - 1);
  parallel_for(
      place, "pet::image::keep_cells", std::ssize(to),
      KOKKOS_LAMBDA(Index i) { out(i) = marks(i >> shift) != 0 ? in(i) : 0; });
}

Folding::Folding(const ColumnSpace& space, Place place)
    : space_(space),
      place_(place),
      positions_(memory_of(place), "pet::image::positions", space.positions()),
      fixed_by_(memory_of(place), "pet::image::fixed_by", space.fixed_by()) {}

FrameLanes Folding::lanes_of(FoldKind kind, int frame) const {
  FrameLanes lanes = space_.lanes_of(kind, frame);
  lanes.positions = positions_.data();
  if (lanes.fixed_by != nullptr) lanes.fixed_by = fixed_by_.data();
  return lanes;
}

void Folding::fold(FoldKind kind, std::span<const float> plain, int frame,
                   std::span<float> folded) const {
  parallel_for(place_, "pet::image::fold", space_.columns(),
               Fold{lanes_of(kind, frame), view(plain), folded.data()});
}

void Folding::unfold(FoldKind kind, std::span<const float> folded, int frame,
                     std::span<float> plain) const {
  parallel_for(place_, "pet::image::unfold", space_.columns(),
               Unfold{lanes_of(kind, frame), folded.data(), view(plain)});
}

Blur::Blur(const Grid& grid, const Point& fwhm_mm, Place place)
    : shape_(grid.shape),
      place_(place),
      scratch_(memory_of(place), "pet::image::blur", 2 * grid.voxels()) {
  for (int axis = 0; axis < 3; ++axis) {
    const double sigma = fwhm_mm[axis] / fwhm_per_sigma / grid.voxel_mm[axis];
    const auto reach =
        static_cast<int>(std::min(4 * sigma + 0.5, static_cast<double>(shape_[axis] - 1)));
    std::vector<float> taps;
    double sum = 0;
    for (int shift = -reach; shift <= reach; ++shift) {
      taps.push_back(
          shift == 0 ? 1 : static_cast<float>(std::exp(-0.5 * shift * shift / (sigma * sigma))));
      sum += taps.back();
    }
    for (float& tap : taps) tap = static_cast<float>(tap / sum);
    taps_[axis] = {memory_of(place), "pet::image::taps", taps};
  }
}

void Blur::apply(std::span<float> image) const {
  const std::array stages{image.data(), scratch_.data(), scratch_.data() + image.size(),
                          image.data()};
  const Extents size(shape_);
  for (int axis = 0; axis < 3; ++axis) {
    for_each_run(place_, "pet::image::blur", size,
                 Convolve{size, axis, view(taps_[axis].span()), stages[axis], stages[axis + 1]});
  }
}

}  // namespace recko::pet
