#pragma once

// Photons that scatter more than once spread as the singly scattered ones do, but further. So they
// are taken as a sum of blurred copies of those, fitted to a few thousand that are tracked.

#include "core/pet/photons/tracker.hpp"
#include "core/pet/scatter/scatter_table.hpp"

namespace recko::pet {

struct MultipleScatter {
  std::array<double, 3> parts{};  ///< The counts of each copy, over those of single scatter.
  double tof_sigma_mm = 0;        ///< About the mean time of flight of a pair's single scatter.
};

MultipleScatter fit_multiple_scatter(const CoarseDetectors& detectors, const ScatterTable& single,
                                     const PhotonTracker& tracker);

/// To a table of single scatter.
void add_multiple_scatter(const CoarseDetectors& detectors, const MultipleScatter& multiple,
                          ScatterTable& table);

}  // namespace recko::pet
