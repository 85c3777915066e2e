#pragma once

#include "core/pet/corrections/attenuation.hpp"
#include "core/pet/photons/compton.hpp"
#include "core/pet/scatter/point_sums.hpp"
#include "core/pet/scatter/scatter_table.hpp"

namespace recko::pet {

/// The single scatter simulation of Watson (IEEE Trans. Nucl. Sci. 47, 1587, 2000), with time of
/// flight as in its volume 54, 1679, 2007. A photon reaches A straight, while the other scatters by
/// an angle t at S, has the energy E from there on, and reaches B. That has the rate
///   V mu(S) dsigma/dOmega(t) / sigma * eff(E) / eff(511) * a(A) a(B) / (r(A) r(B))^2
///     * e(A) * exp(-m(A) - k m(B)),
/// where e and m are the integrals of the activity and of mu from S to a detector, r is their
/// distance, a the detector's area as seen from S, and k the attenuation at E over that at 511 keV.
class SingleScatter {
 public:
  /// Each block of 2 x 2 x 2 voxels that is not air is a point S. `tof_sigma_mm` is 0 without time
  /// of flight. The detectors must outlive it.
  SingleScatter(Place place, const CoarseDetectors& detectors, const MuMap& map,
                const EnergyWindow& window, double tof_sigma_mm);

  Index points() const { return points_.size(); }

  /// The largest time of flight that has any scatter.
  double reach_mm() const { return time_mm_ * (times_ - 1) / 2; }

  /// For activity on the grid of the map.
  ScatterTable simulate(std::span<const float> activity) const;

  /// The most that it holds at once, where it runs.
  double bytes_needed() const;

 private:
  Place place_;
  const CoarseDetectors& detectors_;
  Grid grid_;
  Array<float> mu_;
  Array<ScatterPoint> points_;
  Array<Spot> spots_;
  Array<ByAngle> by_angle_;
  int times_ = 1;
  double time_mm_ = 1;
};

}  // namespace recko::pet
