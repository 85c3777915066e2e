#pragma once

#include <span>

#include "core/pet/models/tube.hpp"
#include "core/pet/tracing/slabs.hpp"

namespace recko::pet {

/// Rows in the device's memory. A Ray is a SlabRay for chords, or a WeightedRay for a tube. Row
/// vectors are [row][lane].
template <class Ray>
struct TracedRows {
  std::span<const Ray> rays;
  std::span<const Index> first_ray;  ///< [row], and the total at the end.
  FoldedAxes axes;
  int lanes;
  TofTable tof;
  TubeTracer tube;
  double largest_entry;

  void forward(std::span<const float> image, std::span<float> sums) const;

  /// image += A^T weights, by way of `whole`, which is as large, and is all 0 before and after.
  void back(std::span<const float> weights, std::span<std::uint64_t> whole,
            std::span<float> image) const;
};

}  // namespace recko::pet
