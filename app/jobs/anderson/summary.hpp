#pragma once

#include "app/jobs/anderson/settings.hpp"
#include "core/anderson/findings.hpp"
#include "core/parallel/task_farm.hpp"

namespace recko::anderson {

/// Merges the realisations, of which there must be one, and prints the main figures. The findings
/// are a view of the harvest.
Findings summarise(Console& console, const Settings& settings, const Harvest& harvest,
                   std::span<const TaskFarm::Failure> failures);

}  // namespace recko::anderson
