#include "core/pet/image/varying_blur.hpp"

#include <algorithm>

#include "core/base/vectors.hpp"
#include "core/device/voxel_runs.hpp"

namespace recko::pet {
namespace {

using Offset = std::array<int, 3>;

constexpr double cut_sigmas = 3.5;

Point sigmas_at(std::span<const ResolutionAt> table, double radius_mm) {
  const auto above = std::ranges::lower_bound(table, radius_mm, {}, &ResolutionAt::radius_mm);
  Point fwhm = (above == table.end() ? table.back() : *above).fwhm_mm;
  if (above != table.end() && above != table.begin())
    fwhm = moved(fwhm, (above->radius_mm - radius_mm) / (above->radius_mm - above[-1].radius_mm),
                 difference(above[-1].fwhm_mm, fwhm));
  for (double& width : fwhm) width = std::max(width / fwhm_per_sigma, 1e-6);
  return fwhm;
}

std::vector<Offset> offsets_of(const Grid& grid, std::span<const ResolutionAt> table, bool across) {
  double mm = 0;
  for (const auto& [radius, fwhm] : table)
    mm =
        std::max(mm, cut_sigmas / fwhm_per_sigma * (across ? std::max(fwhm[0], fwhm[1]) : fwhm[2]));
  Offset reach{};
  for (int axis = 0; axis < 3; ++axis) {
    if (across != (axis == 2))
      reach[axis] = static_cast<int>(
          std::min(mm / grid.voxel_mm[axis], static_cast<double>(grid.shape[axis] - 1)));
  }
  std::vector<Offset> offsets;
  for (int dz = -reach[2]; dz <= reach[2]; ++dz) {
    for (int dy = -reach[1]; dy <= reach[1]; ++dy) {
      for (int dx = -reach[0]; dx <= reach[0]; ++dx) {
        if (std::hypot(dx * grid.voxel_mm[0], dy * grid.voxel_mm[1]) <= mm)
          offsets.push_back({dx, dy, dz});
      }
    }
  }
  return offsets;
}

std::vector<float> taps_of(const Grid& grid, std::span<const ResolutionAt> table,
                           std::span<const Offset> offsets) {
  const Index columns = grid.shape[0] * grid.shape[1];
  std::vector<float> taps(offsets.size() * columns);
  for_each_range("pet::varying_blur::taps", columns, [&](Index begin, Index end) {
    for (Index column = begin; column < end; ++column) {
      const Index row = column / grid.shape[0];
      const double x = grid.origin_mm[0] + grid.voxel_mm[0] * (column % grid.shape[0]);
      const double y = grid.origin_mm[1] + grid.voxel_mm[1] * row;
      const Point sigma = sigmas_at(table, std::hypot(x, y));
      const double cos = std::cos(std::atan2(y, x));
      const double sin = std::sin(std::atan2(y, x));
      double sum = 0;
      for (Index i = 0; i < std::ssize(offsets); ++i) {
        const double dx = offsets[i][0] * grid.voxel_mm[0];
        const double dy = offsets[i][1] * grid.voxel_mm[1];
        const double sigmas =
            norm({(dx * cos + dy * sin) / sigma[0], (dy * cos - dx * sin) / sigma[1],
                  offsets[i][2] * grid.voxel_mm[2] / sigma[2]});
        const double tap = sigmas <= cut_sigmas ? std::exp(-sigmas * sigmas / 2) : 0;
        taps[i * columns + column] = static_cast<float>(tap);
        sum += tap;
      }
      for (Index i = 0; i < std::ssize(offsets); ++i)
        taps[i * columns + column] /= static_cast<float>(sum);
    }
  });
  return taps;
}

/// A Gaussian is even, so the two directions differ only in whose taps they take.
struct GatherSpread {
  Extents size;
  bool adjoint;
  Vector<const Offset> offsets;
  const float* taps;
  const float* from;
  float* to;

  KOKKOS_INLINE_FUNCTION void operator()(const VoxelRun& run) const {
    float* __restrict out = to + run.line;
    for (int x = run.begin; x < run.end; ++x) out[x] = 0;
    for (Index i = 0; i < static_cast<Index>(offsets.size()); ++i) {
      const Offset offset = offsets(i);
      const ShiftedRun near(size, run, offset[0], offset[1], offset[2]);
      const Index own = (i * size.ny + run.y) * size.nx;
      const Index first = adjoint ? own : own + offset[0] + Index{size.nx} * offset[1];
      for (int x = near.begin; x < near.end; ++x) out[x] += taps[first + x] * from[near.line + x];
    }
  }
};

}  // namespace

VaryingBlur::VaryingBlur(const Grid& grid, std::span<const ResolutionAt> table, Place place)
    : shape_(grid.shape),
      place_(place),
      scratch_(memory_of(place), "pet::varying_blur::scratch", grid.voxels()) {
  for (Stage* stage : {&along_, &across_}) {
    const std::vector<Offset> offsets = offsets_of(grid, table, stage == &across_);
    *stage = {{memory_of(place), "pet::varying_blur::offsets", offsets},
              {memory_of(place), "pet::varying_blur::taps", taps_of(grid, table, offsets)}};
  }
}

double VaryingBlur::images_needed(const Grid& grid, std::span<const ResolutionAt> table) {
  const auto planes = offsets_of(grid, table, true).size() + offsets_of(grid, table, false).size();
  return 1 + 2 * static_cast<double>(planes) / static_cast<double>(grid.shape[2]);
}

void VaryingBlur::spread(const Stage& stage, bool adjoint, const float* from, float* to) const {
  const Extents size(shape_);
  for_each_run(
      place_, "pet::varying_blur::spread", size,
      GatherSpread{size, adjoint, view(stage.offsets.span()), stage.taps.data(), from, to});
}

void VaryingBlur::apply(std::span<float> image, bool adjoint) const {
  spread(adjoint ? across_ : along_, adjoint, image.data(), scratch_.data());
  spread(adjoint ? along_ : across_, adjoint, scratch_.data(), image.data());
}

}  // namespace recko::pet
