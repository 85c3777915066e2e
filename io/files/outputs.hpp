#pragma once

#include "io/files/input_ledger.hpp"

namespace recko::io {

/// Files that appear together, and only when all are complete. Until commit() they have temporary
/// names, which are removed if it never comes. None may replace a file that the process has read.
/// One that replaces another takes over its permissions.
class Outputs {
 public:
  enum class Existing { replace, refuse };

  explicit Outputs(Existing existing = Existing::replace) : existing_(existing) {}
  ~Outputs();
  Outputs(const Outputs&) = delete;
  Outputs& operator=(const Outputs&) = delete;

  /// Creates the folders above `path`, and returns the temporary name to write to.
  Path add(const Path& path);

  /// The same for a file that may always be replaced, because recko made it from others.
  Path add_over_own(const Path& path) { return reserve(path); }

  /// The same for a file that is only added to: the temporary one starts as a copy.
  Path add_copy(const Path& path);

  /// Fails unless `name`, which exists, may be replaced.
  void require_replaceable(const std::string& name) const;

  /// On commit(), files that the new ones outdate move into a new folder beside `output`.
  void retire(const Path& output, const std::vector<Path>& outdated);

  /// Flushes all files to disk. With `before`, the first one's old version moves there.
  void commit(const Path& before = {});

  /// What retire() does, in a sentence; empty if nothing.
  const std::string& retirement() const { return retirement_; }

  /// The name that a temporary file will get.
  static std::string final_name(const Path& temporary);

 private:
  using Moves = std::vector<std::pair<Path, Path>>;

  Path reserve(const Path& path);

  Existing existing_;
  Moves files_;
  Moves retired_;
  std::string retirement_;
};

/// The files behind one name in a deck or on the command line.
struct OutputFiles {
  std::vector<Path> written;
  std::vector<Path> outdated{};  ///< Left by an earlier output of that name.
};

/// Keeps other runs of recko from writing under this name, where the file system has locks.
class Claim {
 public:
  explicit Claim(const Path& path);
  ~Claim();
  Claim(const Claim&) = delete;
  Claim& operator=(const Claim&) = delete;

 private:
  Path lock_;
  int descriptor_ = -1;
};

/// Returns when what was written to the file is on the disk.
void require_flushed(const Path& path);

/// Fails now if `path` could not be written later. It leaves nothing behind. A name that ends in
/// .dcm may be a folder.
void require_writable(const Path& path);

}  // namespace recko::io
