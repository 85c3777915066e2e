#pragma once

#include "core/device/array.hpp"
#include "core/pet/models/solid_angle.hpp"

namespace recko::pet {

/// What a pair's chords are multiplied by, as far as its two crystals tell: their efficiencies and
/// their solid angle, or 0 if they are not in coincidence. Kernels take it by value.
struct PairWeight {
  const LineEnd* ends;
  CoincidenceRule rule;
  const float* efficiencies;  ///< Null for 1.
  SolidAngleTables solid_angle;

  RECKO_KERNEL_FUNCTION float operator()(Index a, Index b) const {
    if (a == b || !rule(ends[a], ends[b])) return 0;
    return (efficiencies != nullptr ? efficiencies[a] * efficiencies[b] : 1) *
           (solid_angle.faces != nullptr ? solid_angle(a, b) : 1);
  }
};

/// Holds the tables of a PairWeight in one place.
class PairWeights {
 public:
  /// `solid_angle` may be null, and `efficiencies` empty.
  PairWeights(Place place, const PairLines& lines, const SolidAngle* solid_angle,
              std::span<const float> efficiencies)
      : ends_(memory_of(place), "pet::weights::ends", lines.ends()),
        efficiencies_(memory_of(place), "pet::weights::efficiencies", efficiencies),
        view_{ends_.data(), lines.rule(), efficiencies_.data(), {}} {
    if (solid_angle == nullptr) return;
    faces_ = {memory_of(place), "pet::weights::faces", solid_angle->faces()};
    tables_ = {memory_of(place), "pet::weights::tables", solid_angle->tables()};
    view_.solid_angle = {faces_.data(), tables_.data(), solid_angle->view().scale};
  }

  const PairWeight& view() const { return view_; }

 private:
  Array<LineEnd> ends_;
  Array<float> efficiencies_;
  Array<CrystalFace> faces_;
  Array<float> tables_;
  PairWeight view_;
};

}  // namespace recko::pet
