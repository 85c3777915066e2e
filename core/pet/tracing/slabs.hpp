#pragma once

// Exact chords with no branches. A ray advances one slab of voxels at a time along its steepest
// axis. Within a slab it crosses at most one face along each of the other two, which cuts it into
// at most three pieces. Positions have 32 bits after the point, so they do not drift.

#include <cstdint>

#include "core/base/types.hpp"

namespace recko::pet {

// NOLINTBEGIN(*-avoid-c-arrays): std::array is not usable in device code

struct SlabRay {
  /// A minor axis, counted from the far end if the ray goes backwards along it.
  struct Drift {
    std::int64_t start;  ///< Where the first slab begins.
    std::uint32_t step;
    std::int32_t backwards;
  };

  Drift minor[2];  ///< Along the axes that follow `axis` in turn.
  std::int32_t axis;
  std::int32_t first;
  std::int32_t slabs;
  float enters;  ///< Within the first slab, from 0 to 1.
  float leaves;  ///< Within the last.
  float length;  ///< The entry for a whole slab.

  /// A voxel's distance from the place that the time of flight gives: the first, and the others
  /// times the slab and the two minor indices.
  float tof[4];
};

/// Where the voxels along one axis lie in a folded image. An element is the sum over the axes.
struct FoldedAxis {
  std::int32_t last;
  std::int32_t turn;  ///< Later voxels are the mirror images of earlier ones.
  std::int32_t stride;
  std::int32_t twist;

  template <class Int>
  RECKO_KERNEL_FUNCTION Int element(Int index, bool backwards) const {
    index = index < 0 ? Int{} : index;
    index = index > last ? Int{} + last : index;
    if (backwards) index = last - index;
    const auto turned = index > turn;
    return (turned ? last - index : index) * stride + (turned ? Int{} + twist : Int{});
  }
};

struct FoldedAxes {
  FoldedAxis along[3];

  /// In the order of a ray's axes.
  RECKO_KERNEL_FUNCTION FoldedAxes from(int axis) const {
    if (axis == 0) return *this;
    return axis == 1 ? FoldedAxes{{along[1], along[2], along[0]}}
                     : FoldedAxes{{along[2], along[0], along[1]}};
  }
};

/// A ray's place along a minor axis where a slab begins: for one slab, or for a vector of them.
template <class Int, class Real>
struct SlabEntry {
  Int index;
  Real crosses;  ///< The part of the slab that passes before it reaches the next voxel.
};

/// What turns half of the way to the next voxel into SlabEntry::crosses.
RECKO_KERNEL_FUNCTION float crossing_rate(const SlabRay::Drift& drift) {
  return drift.step > 0 ? 2 / static_cast<float>(drift.step) : 2.0F;
}

/// Smaller parts of a slab are rounding, such as the chord through a corner.
inline constexpr float least_slab_part = 4e-7F;

/// Calls visit(element, part of the slab, distance for the time of flight) for the three pieces.
template <class Int, class Real, class ToReal, class Visit>
RECKO_KERNEL_FUNCTION void visit_pieces(const SlabRay& ray, const FoldedAxes& axes, Int slab,
                                        const SlabEntry<Int, Real>& a,
                                        const SlabEntry<Int, Real>& b, const ToReal& to_real,
                                        const Visit& visit) {
  const Real zero{};
  const Real one = zero + 1.0F;
  const Real begin = slab == 0 ? zero + ray.enters : zero;
  const Real end = slab < ray.slabs - 1 ? one : slab == ray.slabs - 1 ? zero + ray.leaves : zero;
  const auto a_first = a.crosses < b.crosses;
  Real early = a_first ? a.crosses : b.crosses;
  Real late = a_first ? b.crosses : a.crosses;
  early = early < begin ? begin : early;
  early = early > end ? end : early;
  late = late < begin ? begin : late;
  late = late > end ? end : late;

  const Int major = axes.along[0].element(slab + ray.first, false);
  const Int a0 = axes.along[1].element(a.index, ray.minor[0].backwards != 0);
  const Int a1 = axes.along[1].element(a.index + 1, ray.minor[0].backwards != 0);
  const Int b0 = axes.along[2].element(b.index, ray.minor[1].backwards != 0);
  const Int b1 = axes.along[2].element(b.index + 1, ray.minor[1].backwards != 0);
  const Real tof = ray.tof[0] + to_real(slab) * ray.tof[1] + to_real(a.index) * ray.tof[2] +
                   to_real(b.index) * ray.tof[3];
  visit(major + a0 + b0, early - begin, tof);
  visit(major + (a_first ? a1 + b0 : a0 + b1), late - early,
        a_first ? tof + ray.tof[2] : tof + ray.tof[3]);
  visit(major + a1 + b1, end - late, tof + (ray.tof[2] + ray.tof[3]));
}

// NOLINTEND(*-avoid-c-arrays)

}  // namespace recko::pet
