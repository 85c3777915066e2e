#pragma once

// The two matrix-free projectors.

#include "core/pet/tracing/matrix_free.hpp"
#include "core/pet/tracing/slab_cutter.hpp"

namespace recko::pet {

/// Traces eight slabs at a time, and uses each row's entries for both products. With no `cutter`
/// it asks the matrix for them.
std::unique_ptr<MatrixFree> make_host_tracer(const RowSource& matrix,
                                             std::optional<SlabCutter> cutter,
                                             const ColumnSpace& space, int subsets);

/// Keeps each ray on the device, where a thread follows it for each lane. Back products add whole
/// numbers, so their order does not matter.
std::unique_ptr<MatrixFree> make_device_tracer(SlabCutter cutter, const ColumnSpace& space,
                                               int subsets);

}  // namespace recko::pet
