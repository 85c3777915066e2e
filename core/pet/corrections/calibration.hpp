#pragma once

#include <cmath>
#include <numbers>
#include <optional>

#include "core/pet/data/events.hpp"

namespace recko::pet {

/// From an activity at the reference time to the counts of a frame.
struct Calibration {
  std::optional<double> factor{};  ///< The Bq/ml for which a line counts 1 per second and mm.
  std::optional<double> half_life_s{};
  double reference_s = 0;
  double branching_ratio = 1;  ///< Unless the factor includes it.
  double mm_per_entry = 1;     ///< The unit of the matrix.
  double unit_bq_per_ml = 1;   ///< That of the image, which is other than 1 for SUV.

  /// Whether the image is a rate. Otherwise it is in counts.
  bool gives_rates() const { return factor || half_life_s; }

  /// The integral over the frame of exp(-rate (t - reference)), with rate = ln 2 / half-life.
  double decayed_seconds(const Frame& frame) const {
    if (!half_life_s) return frame.duration_s;
    const double rate = std::numbers::ln2 / *half_life_s;
    return std::exp(-rate * (frame.start_s - reference_s)) * -std::expm1(-rate * frame.duration_s) /
           rate;
  }

  /// What multiplies A x in the frame.
  double scale(const Frame& frame) const {
    return (gives_rates() ? decayed_seconds(frame) * mm_per_entry / factor.value_or(1) : 1) *
           branching_ratio * unit_bq_per_ml;
  }
};

}  // namespace recko::pet
