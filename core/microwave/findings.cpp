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

}  // namespace recko::microwave
