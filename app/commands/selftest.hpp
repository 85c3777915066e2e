#pragma once

#include <string>
#include <vector>

#include "core/parallel/communicator.hpp"

namespace recko {

std::vector<std::string> jobs_with_known_answers();

/// Runs the known answers of `jobs`, or of all, and fails with status 4 if one is wrong.
void selftest_command(const Communicator& world, std::vector<std::string> jobs,
                      const std::vector<std::string>& overrides);

}  // namespace recko
