#pragma once

#include <span>

#include "core/pet/scanner/tof.hpp"
#include "core/pet/tracing/slabs.hpp"

namespace recko::pet {

/// Rows of rays in the device's memory. Row vectors are [row][lane].
struct SlabRows {
  std::span<const SlabRay> rays;
  std::span<const Index> first_ray;  ///< [row], and the total at the end.
  FoldedAxes axes;
  int lanes;
  TofTable tof;
};

void trace_forward(const SlabRows& rows, std::span<const float> image, std::span<float> sums);

/// image += A^T weights
void trace_back(const SlabRows& rows, std::span<const float> weights, std::span<float> image);

/// The same times `scale`, in whole numbers, whose sum does not depend on the order.
void trace_back(const SlabRows& rows, std::span<const float> weights, float scale,
                std::span<std::uint64_t> image);

}  // namespace recko::pet
