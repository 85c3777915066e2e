#pragma once

#include "app/run/job.hpp"
#include "app/run/stopping.hpp"
#include "core/base/status.hpp"

namespace recko {

struct RunArguments {
  std::string deck;
  std::vector<std::string> overrides;
  std::string restart;
  std::string walltime;
};

Status run_command(const Communicator& world, const RunArguments& arguments,
                   const Stopwatch& since_start);
void check_command(const Communicator& world, const RunArguments& arguments);
void devices_command(const Communicator& world, const RunArguments& arguments);

/// The run loop: takes the deck's job from its inputs to its results, or to a checkpoint. `restart`
/// is empty, a file or "auto". The root may still be writing when the other ranks return.
/// A run that is only checking ends with the plan.
Status run_job(const Context& context, StopRule& stop);

}  // namespace recko
