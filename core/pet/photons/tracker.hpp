#pragma once

#include "core/pet/corrections/attenuation.hpp"
#include "core/pet/photons/compton.hpp"
#include "core/pet/photons/crystal_cells.hpp"

namespace recko::pet {

/// A decay of which both photons were seen.
struct TrackedPair {
  std::uint32_t decay;  ///< Within its batch.
  std::uint32_t first;
  std::uint32_t second;
  std::uint32_t scatters;  ///< Of both photons together.
  float tof_mm;            ///< Half the first one's way, minus half the second's.
};

/// Follows the photons of decays through a mu map, by Woodcock's method, and into the crystals.
/// They scatter any number of times in the map, and leave all their energy where a crystal stops
/// them. They start back to back, at the place of the decay.
class PhotonTracker {
 public:
  /// `map` may be null. There must be some activity.
  PhotonTracker(Place place, const CrystalTable& table, const MuMap* map,
                const EnergyWindow& window, const Grid& grid, std::span<const float> activity);

  /// Decays [first, first + count), in their order. Each depends only on its number and the seed.
  std::vector<TrackedPair> track(std::uint64_t seed, Index first, Index count) const;

 private:
  Place place_;
  CrystalCells crystals_;
  EnergyWindow window_;
  Grid grid_;
  Array<std::int32_t> voxels_;  // Those with activity, and their running sum.
  Array<double> sums_;
  Grid mu_grid_;
  Array<float> mu_;
  double largest_mu_ = 0;
};

}  // namespace recko::pet
