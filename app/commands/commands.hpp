#pragma once

#include "app/run/job.hpp"

namespace recko {

void info_command(const std::string& file);
void convert_command(const FileRequest& request);
void init_command(const std::vector<std::string>& files);

/// What `recko --version` prints: the backend, the CPU, the jobs, the libraries and the formats.
std::string version_text();

std::vector<std::string> jobs_with_known_answers();

/// Runs the known answers of `jobs`, or of all, and fails with status 4 if one is wrong.
void selftest_command(const Communicator& world, std::vector<std::string> jobs,
                      const std::vector<std::string>& overrides);

}  // namespace recko
