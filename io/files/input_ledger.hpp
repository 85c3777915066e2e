#pragma once

#include <optional>

#include "io/files/file.hpp"

namespace recko::io {

/// While one exists, it records every file that the process opens for reading, so that no output
/// can replace one. Names do not matter: links and other spellings lead to the same file.
class InputLedger {
 public:
  InputLedger();
  ~InputLedger();
  InputLedger(const InputLedger&) = delete;
  InputLedger& operator=(const InputLedger&) = delete;

  static void note(const Path& path);

  /// For a file that the run itself carries on, such as its checkpoint.
  static void release(const Path& path);

  /// The name under which this file was read, if it was.
  static std::optional<Path> find(const Path& path);
};

/// The absolute name, with links followed as far as they exist.
Path real_name(const Path& path);

/// Whether two names are those of one file, or would be once it exists.
bool same_file(const Path& a, const Path& b);

}  // namespace recko::io
