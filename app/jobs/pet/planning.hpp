#pragma once

#include "app/jobs/pet/inputs/inputs.hpp"
#include "core/pet/system/placement.hpp"

namespace recko::pet {

/// From [matrix] and [solver].
SystemOptions system_options(const Run& run);

/// From [parallel]; empty if the ranks are to measure them.
std::vector<double> weights_from(const Run& run);

struct Planning {
  std::unique_ptr<Plan> plan;
  Placement placement;
  std::vector<double> weights;
};

/// Decides how the matrix is held and where, prints that, and refuses a job that cannot fit. A
/// model whose matrix does not fit becomes matrix-free. `other_bytes` are what else this rank's
/// host needs.
Planning plan_system(const Run& run, const Inputs& inputs, Index frames, SystemOptions options,
                     std::vector<double> weights, double other_bytes);

}  // namespace recko::pet
