#pragma once

#include "app/run/job.hpp"
#include "app/run/stopping.hpp"

namespace recko {

/// The run loop: takes the deck's job from its inputs to its results, or to a checkpoint. `restart`
/// is empty, a file or "auto". The root may still be writing when the other ranks return.
Status run_job(const Context& context, const std::string& restart, StopRule& stop);

}  // namespace recko
