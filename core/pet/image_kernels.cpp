#include "core/pet/image_kernels.hpp"

#include "core/base/vectors.hpp"
#include "core/device/voxel_runs.hpp"
#include "core/device/warp.hpp"

namespace recko::pet {
namespace {

/// Where the lanes of each voxel of one frame are.
struct Lanes {
  Vector<const std::uint32_t> positions;
  Vector<const std::uint8_t> fixed_by;
  std::uint32_t cells;
  int lanes;
  int first_lane;
  bool are_parts;

  /// Calls visit(element, the number of them).
  template <class Visit>
  KOKKOS_INLINE_FUNCTION void operator()(Index voxel, const Visit& visit) const {
    const std::uint32_t twist = positions(voxel) / cells;
    const Index cell = positions(voxel) - twist * cells;
    const unsigned fixed = fixed_by.size() == 0 ? 1 : fixed_by(cell);
    for (unsigned m = 0; (fixed >> m) != 0; ++m) {
      if (((fixed >> m) & 1U) != 0)
        visit(cell * lanes + first_lane + (twist ^ m), count_bits(fixed));
    }
  }
};

struct Fold {
  Lanes lanes;
  Vector<const float> plain;
  Vector<float> folded;

  KOKKOS_INLINE_FUNCTION void operator()(Index voxel) const {
    lanes(voxel, [&](Index element, unsigned count) {
      folded(element) = plain(voxel) / static_cast<float>(lanes.are_parts ? count : 1);
    });
  }
};

struct Unfold {
  Lanes lanes;
  Vector<const float> folded;
  Vector<float> plain;

  KOKKOS_INLINE_FUNCTION void operator()(Index voxel) const {
    float value = 0;
    lanes(voxel, [&](Index element, unsigned) {
      value = folded(element) + (lanes.are_parts ? value : 0);
    });
    plain(voxel) = value;
  }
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
      const int dx = axis == 0 ? shift : 0;
      const int dy = axis == 1 ? shift : 0;
      const int dz = axis == 2 ? shift : 0;
      if (run.y + dy < 0 || run.y + dy >= size.ny || run.z + dz < 0 || run.z + dz >= size.nz)
        continue;
      const float* __restrict in = from + run.line + Index{size.nx} * (dy + Index{size.ny} * dz);
      const float tap = taps(shift + reach);
      const int end = run.end + dx > size.nx ? size.nx - dx : run.end;
      for (int x = run.begin + dx < 0 ? -dx : run.begin; x < end; ++x) out[x] += tap * in[x + dx];
    }
  }
};

}  // namespace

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

void Folding::fold(Kind kind, std::span<const float> plain, int frame,
                   std::span<float> folded) const {
  const Lanes lanes{
      view(positions_.span()), view(fixed_by_.span()),   static_cast<std::uint32_t>(space_.cells()),
      space_.lanes(),          frame * space_.mirrors(), kind == Kind::sum};
  parallel_for(place_, "pet::image::fold", space_.columns(),
               Fold{lanes, view(plain), view(folded)});
}

void Folding::unfold(Kind kind, std::span<const float> folded, int frame,
                     std::span<float> plain) const {
  const Lanes lanes{
      view(positions_.span()), view(fixed_by_.span()),   static_cast<std::uint32_t>(space_.cells()),
      space_.lanes(),          frame * space_.mirrors(), kind == Kind::sum};
  parallel_for(place_, "pet::image::unfold", space_.columns(),
               Unfold{lanes, view(folded), view(plain)});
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

void smooth_within(const Grid& grid, const Point& fwhm_mm, std::span<const float> support,
                   std::span<float> image) {
  const Blur blur(grid, fwhm_mm, Place::host);
  std::vector<float> weights(support.begin(), support.end());
  blur.apply(weights);
  blur.apply(image);
  for (std::size_t j = 0; j < image.size(); ++j)
    image[j] = support[j] > 0 ? image[j] / weights[j] : 0;
}

}  // namespace recko::pet
