#pragma once

#include <string>

namespace recko {

/// What `recko --version` prints: the backend, the CPU, the jobs, the libraries and the formats.
std::string version_text();

}  // namespace recko
