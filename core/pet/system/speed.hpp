#pragma once

#include "core/parallel/communicator.hpp"
#include "core/pet/system/placement.hpp"

namespace recko::pet {

/// Weights for splitting the rows over ranks. All ranks at once time a sample of the matrix in the
/// layouts of their `placement`, so that they feel the cores and GPUs that they share.
std::vector<double> measure_weights(const Communicator& world, const Projection& projection,
                                    const Plan& plan, const Placement& placement);

}  // namespace recko::pet
