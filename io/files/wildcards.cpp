#include "io/files/wildcards.hpp"

#include <glob.h>

#include "io/files/file.hpp"

namespace recko::io {

std::vector<std::string> files_named(const std::string& pattern) {
  if (is_present(pattern)) return {pattern};
  glob_t found{};
  const bool good = glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) == 0;
  auto names = good ? std::vector<std::string>(found.gl_pathv, found.gl_pathv + found.gl_pathc)
                    : std::vector{pattern};
  globfree(&found);
  return names;
}

}  // namespace recko::io
