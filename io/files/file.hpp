#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/types.hpp"

namespace recko::io {

using Path = std::filesystem::path;

inline bool is_present(const Path& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

inline bool is_folder(const Path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

/// A file, or with "file.h5:/name" one object in it.
struct Location {
  Path path;
  std::string object;

  Location(const std::string& text);
  std::string object_or(const std::string& usual) const { return object.empty() ? usual : object; }
  std::string text() const { return object.empty() ? path.string() : path.string() + ":" + object; }
};

/// A file that any number of threads may read at once.
class InputFile {
 public:
  explicit InputFile(const Path& path);
  virtual ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  const std::string& name() const { return name_; }
  Index size() const { return size_; }

  /// A name for it while it is open, in which no library finds anything to expand.
  std::string plain_name() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

  template <class T>
  void read(Index offset, std::span<T> values) const {
    read_bytes(offset, std::as_writable_bytes(values));
  }

  /// Up to `limit` bytes from the start.
  std::string head(Index limit) const;

  /// Whether another program holds the lock that HDF5's writers take.
  bool is_locked() const;

  /// Fails unless the file has `bytes`, which is what `source` calls for.
  void require_size(double bytes, std::string_view source, bool exactly) const;

 protected:
  InputFile(std::string name, int descriptor) : name_(std::move(name)), descriptor_(descriptor) {}
  void read_bytes(Index offset, std::span<std::byte> bytes) const;

  std::string name_;
  int descriptor_;
  Index size_ = 0;
};

/// TMPDIR, or else /tmp.
std::string scratch_folder();

/// A nameless file in TMPDIR, for data that are too large to rearrange in memory.
class ScratchFile final : public InputFile {
 public:
  ScratchFile();
  void write(Index offset, std::span<const std::byte> bytes) const;

  /// Adds to the file, and returns the new part as memory, which the system pages in and out.
  std::shared_ptr<void> map_more(Index bytes);
};

/// A file that is written from start to end. Its errors name it as the user knows it.
class OutputFile {
 public:
  explicit OutputFile(const Path& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  template <class Values>
  void write(const Values& values) {
    write_bytes(std::as_bytes(std::span(values.data(), values.size())));
  }

 private:
  void write_bytes(std::span<const std::byte> bytes);

  std::string name_;
  int descriptor_;
  Index offset_ = 0;
};

class Outputs;

/// Fails with "name: cannot action: " and the system's words for the error.
[[noreturn]] void fail_on(const std::string& name, const char* action, int error);

/// The files that the shell's wildcards match. A name that matches nothing stands for itself.
std::vector<std::string> files_named(const std::string& pattern);

}  // namespace recko::io
