#pragma once

// What a user should know before the iterations start.

#include "app/jobs/pet/inputs/inputs.hpp"
#include "core/pet/system/system.hpp"

namespace recko::pet {

/// For keys that the deck's other choices leave with no effect.
void warn_of_idle_keys(const Run& run, const Inputs& inputs);

/// For factors and terms that lie in the counts' file, where the deck names none of their kind.
void warn_of_unused_corrections(const Run& run);

/// Says what is held, and warns of counts and planes that are lost. It refuses to lose all counts.
void report_system(const Run& run, const Inputs& inputs, const System& system);

double total_counts(const System& system);

}  // namespace recko::pet
