#include "core/pet/image/regions.hpp"

#include <algorithm>
#include <utility>

#include "core/base/vectors.hpp"
#include "core/device/runtime.hpp"

namespace recko::pet {

std::vector<Index> voxels_within(const Grid& grid, const Point& centre_mm, double radius_mm,
                                 std::optional<double> length_mm) {
  std::vector<Index> voxels;
  for (Index voxel = 0; voxel < grid.voxels(); ++voxel) {
    Point way = difference(grid.centre(grid.indices(voxel)), centre_mm);
    if (length_mm && std::abs(std::exchange(way[2], 0)) > *length_mm / 2) continue;
    if (norm(way) <= radius_mm) voxels.push_back(voxel);
  }
  return voxels;
}

RegionValues measure_region(std::span<const float> image, std::span<const Index> voxels) {
  const auto count = static_cast<double>(voxels.size());
  double sum = 0;
  for (const Index voxel : voxels) sum += image[voxel];
  double squares = 0;
  for (const Index voxel : voxels) squares += std::pow(image[voxel] - sum / count, 2);
  return {sum / count, std::sqrt(squares / count)};
}

Peak measure_peak(const Grid& grid, std::span<const float> image, std::span<const Index> voxels) {
  const Shape hottest =
      grid.indices(std::ranges::max(voxels, {}, [&](Index voxel) { return image[voxel]; }));
  Peak peak{grid.centre(hottest), {NAN, NAN, NAN}};
  for (int axis = 0; axis < 3; ++axis) {
    const auto profile = [&](Index offset) -> double {
      Shape at = hottest;
      at[axis] += offset;
      return at[axis] < 0 || at[axis] >= grid.shape[axis] ? NAN
                                                          : image[grid.voxel(at[0], at[1], at[2])];
    };
    const double bend = profile(-1) - 2 * profile(0) + profile(1);
    const double slope = (profile(1) - profile(-1)) / 2;
    if (!(bend < 0) || std::abs(slope) > -bend) continue;
    peak.position_mm[axis] -= slope / bend * grid.voxel_mm[axis];
    const double half = (profile(0) - slope * slope / (2 * bend)) / 2;
    double width = 0;
    for (const Index side : {-1, 1}) {
      Index steps = 1;
      while (profile(side * steps) > half) ++steps;
      const double inner = profile(side * (steps - 1));
      width += static_cast<double>(steps - 1) + (inner - half) / (inner - profile(side * steps));
    }
    peak.fwhm_mm[axis] = width * grid.voxel_mm[axis];
  }
  return peak;
}

double relative_error(std::span<const float> image, std::span<const float> truth) {
  const Index threads = host_threads();
  std::vector<std::array<double, 2>> sums(threads);
  for_each_thread("pet::regions::error", [&](int thread) {
    std::array own{0.0, 0.0};
    for (auto [j, end] = share_of(thread, std::ssize(image)); j < end; ++j) {
      own[0] += std::pow(double{image[j]} - truth[j], 2);
      own[1] += std::pow(truth[j], 2);
    }
    sums[thread] = own;
  });
  for (Index thread = 1; thread < threads; ++thread)
    sums[0] = {sums[0][0] + sums[thread][0], sums[0][1] + sums[thread][1]};
  return std::sqrt(sums[0][0] / sums[0][1]);
}

}  // namespace recko::pet
