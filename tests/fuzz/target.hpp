#pragma once

// A target gives any bytes to one reader, which must refuse them or give something sound.

#include <string>
#include <vector>

#include "io/file.hpp"

namespace recko::fuzz {

struct Target {
  const char* name;
  std::vector<std::string> (*samples)();  ///< Files that it accepts.
  void (*read)(const std::string& bytes);
};

std::vector<Target> all_targets();

std::vector<Target> text_targets();
std::vector<Target> pet_targets();
std::vector<Target> solve_targets();
std::vector<Target> tracks_targets();

/// False for a proper refusal. Any other failure passes through.
bool accepts(const Target& target, const std::string& bytes);

/// For what must hold of anything that a reader accepts.
void require(bool condition, const std::string& what);

/// A name in this process's own temporary folder.
io::Path scratch(const std::string& name);

io::Path save(const std::string& name, std::string_view bytes);
std::string load(const io::Path& path);

}  // namespace recko::fuzz
