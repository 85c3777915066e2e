#pragma once

#include "app/job.hpp"
#include "core/pet/plan.hpp"

namespace recko::pet {

/// From [matrix] and [solver].
SystemOptions system_options(io::Deck& deck);

/// What this rank may use; when only checking, a GPU of any size if the build could use one.
Resources resources_of(const Context& context);

/// Prints how the matrix is held, and then each rank's share. All ranks call them.
void report_plan(const Context& context, const Plan& plan);
void report_placement(const Context& context, const Plan& plan, const Placement& placement,
                      double share);

}  // namespace recko::pet
