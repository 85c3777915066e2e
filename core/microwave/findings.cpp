#include "core/microwave/findings.hpp"

#include <algorithm>

#include "core/base/vectors.hpp"

namespace recko::microwave {

Findings findings_of(const Domain& domain, const Numbers& contrast) {
  Findings found{domain.grid, domain.background, std::vector<Complex>(domain.grid.voxels())};
  for (Index i = 0; i < contrast.size(); ++i) {
    found.contrast[domain.cells[i]] = contrast[i];
    found.permittivity[domain.cells[i]] += contrast[i];
  }
  const auto size = [](Complex value) { return std::abs(value); };
  found.peak = std::ranges::max_element(found.contrast, {}, size) - found.contrast.begin();
  double count = 0;
  for (Index voxel = 0; voxel < domain.grid.voxels(); ++voxel) {
    if (size(found.contrast[voxel]) < size(found.contrast[found.peak]) / 2) continue;
    found.centroid_mm = moved(found.centroid_mm, 1, domain.grid.centre(domain.grid.indices(voxel)));
    ++count;
  }
  found.centroid_mm = moved({}, 1 / count, found.centroid_mm);
  return found;
}

bool peaks_at_the_edge(const Findings& found) {
  const Shape at = found.grid.indices(found.peak);
  const Shape& shape = found.grid.shape;
  return at[0] == 0 || at[1] == 0 || at[0] == shape[0] - 1 || at[1] == shape[1] - 1;
}

bool is_thinner_than_vacuum(const Findings& found) {
  double below = 0;
  double all = 0;
  for (Index voxel = 0; voxel < found.grid.voxels(); ++voxel) {
    below += std::pow(std::max(0.0, 1 - found.permittivity[voxel].real()), 2);
    all += std::norm(found.contrast[voxel]);
  }
  // Right images of measured data have up to 0.02. Metal has more, but with a contrast far over 1.
  return below > 0.15 * all && std::abs(found.contrast[found.peak]) < 1;
}

}  // namespace recko::microwave
