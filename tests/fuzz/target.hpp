#pragma once

// A target gives any bytes to one reader, which must refuse them or give something sound.

#include <string>
#include <vector>

#include "io/pet/formats.hpp"

namespace recko::fuzz {

struct Target {
  const char* name;
  std::vector<std::string> (*samples)();  ///< Files that it accepts.
  void (*read)(const std::string& bytes);
};

std::vector<Target> all_targets();

std::vector<Target> text_targets();
std::vector<Target> pet_targets();
std::vector<Target> scanner_targets();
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

/// An input of two files has this line between them.
inline constexpr std::string_view between_files = "\n@@\n";
std::pair<std::string, std::string> split_files(const std::string& bytes);

/// Writes it with one of io's writers, and gives the file's name.
template <class Content>
std::string written(void (*write)(io::Outputs&, const io::Location&, const Content&),
                    const std::string& name, const Content& content) {
  io::Outputs outputs;
  write(outputs, scratch(name).string(), content);
  outputs.commit();
  return scratch(name);
}

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

}  // namespace recko::fuzz
