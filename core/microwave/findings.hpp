#pragma once

#include "core/microwave/scene.hpp"

namespace recko::microwave {

/// What an inversion found, on the domain's grid.
struct Findings {
  Grid grid;
  std::vector<Complex> permittivity;
  std::vector<Complex> contrast;  ///< The permittivity less the background's.
  Index peak = 0;                 ///< The voxel where that is largest in size.
  Point centroid_mm{};            ///< Of the voxels where it is at least half as large.
  std::vector<double> data_cost{};
  std::vector<double> state_cost{};
};

Findings findings_of(const Domain& domain, const Numbers& contrast);

/// In 2D, a target that reaches out of the image piles up at its edge.
bool peaks_at_the_edge(const Findings& found);

/// Whether much of the contrast is a permittivity between 0 and 1, as in a false minimum.
bool is_thinner_than_vacuum(const Findings& found);

}  // namespace recko::microwave
