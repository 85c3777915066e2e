#pragma once

#include "core/tracks/circle.hpp"

namespace recko::tracks {

RECKO_KERNEL_FUNCTION int degrees_of_freedom(const Circle& circle, bool uses_z) {
  return (uses_z ? 2 : 1) * (circle.hits - 2);
}

struct TrackModel {
  float hit_variance;
  float kink_per_curvature;  ///< The rms kink in a layer is this times |kappa|.
  float max_chi2;            ///< For each degree of freedom.
  int min_hits, max_shared_hits;
  bool uses_z;
  float z_variance;
  float max_curvature, max_z;  ///< Of the helices that are sought.

  /// Fits, and drops the hit of the largest `chi2_of`, until chi2 passes. False if it never does.
  template <class Fit, class Chi2>
  RECKO_KERNEL_FUNCTION bool prune(Circle& circle, int* hits, int layers, const Fit& fit,
                                   const Chi2& chi2_of) const {
    for (; fit(); --circle.hits) {
      if (circle.chi2 <= max_chi2 * static_cast<float>(degrees_of_freedom(circle, uses_z)) + 6)
        return true;
      if (circle.hits == min_hits) return false;
      int worst = 0;
      float most = -1;
      for (int layer = 0; layer < layers; ++layer) {
        if (hits[layer] < 0) continue;
        const float chi2 = chi2_of(hits[layer]);
        if (!(chi2 <= most)) most = chi2, worst = layer;
      }
      hits[worst] = -1;
    }
    return false;
  }

  RECKO_KERNEL_FUNCTION float kink_variance(const Circle& circle) const {
    const float kink = kink_per_curvature * circle.curvature;
    return kink * kink;
  }
};

}  // namespace recko::tracks
