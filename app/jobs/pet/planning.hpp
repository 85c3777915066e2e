#pragma once

#include "app/jobs/pet/inputs/event_stream.hpp"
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
  EventStream::Room events{};  ///< For streamed events, which have no plan and no placement.
};

/// What else this rank's host needs: beside the data, and before they are loaded.
struct OtherBytes {
  double beside;
  double before;
};

/// Also when only checking, if the build could use one.
bool plans_for_gpu(const Run& run);

/// Decides how the matrix is held and where, prints that, and refuses a job that cannot fit. A
/// model becomes matrix-free if its matrix does not fit, or takes longer to build than it saves.
Planning plan_system(const Run& run, const Inputs& inputs, Index frames, SystemOptions options,
                     std::vector<double> weights, const OtherBytes& other);

/// The same for streamed events.
Planning plan_stream(const Run& run, const Inputs& inputs, Index frames,
                     const SystemOptions& options, const OtherBytes& other);

/// Adds the images that a subject which moves needs.
void plan_motion(const Motion& motion, Index frames, SystemOptions& options);

}  // namespace recko::pet
