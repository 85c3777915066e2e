#include "core/pet/photons/tracker.hpp"

namespace recko::pet {

PhotonTracker::PhotonTracker(Place place, const CrystalTable& table, const MuMap* map,
                             const EnergyWindow& window, const Grid& grid,
                             std::span<const float> activity)
    : place_(place), crystals_(place, table), window_(window), grid_(grid) {
  std::vector<std::int32_t> voxels;
  std::vector<double> sums;
  for (std::int32_t voxel = 0; voxel < std::ssize(activity); ++voxel) {
    if (activity[voxel] == 0) continue;
    voxels.push_back(voxel);
    sums.push_back((sums.empty() ? 0 : sums.back()) + activity[voxel]);
  }
  voxels_ = {memory_of(place), "pet::photons::voxels", voxels};
  sums_ = {memory_of(place), "pet::photons::sums", sums};
  if (map == nullptr) return;
  const MuMap body = without_air(*map);
  mu_grid_ = body.grid;
  mu_ = {memory_of(place), "pet::photons::mu", body.values};
  largest_mu_ = std::ranges::max(body.values);
}

}  // namespace recko::pet
