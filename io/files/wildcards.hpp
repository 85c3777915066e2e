#pragma once

#include <string>
#include <vector>

namespace recko::io {

/// The files that the shell's wildcards match. A name that matches nothing stands for itself.
std::vector<std::string> files_named(const std::string& pattern);

}  // namespace recko::io
