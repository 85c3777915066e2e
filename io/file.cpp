#include "io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <system_error>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"

namespace recko::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view partial_mark = ".partial-";

[[noreturn]] void fail_on(const std::string& name, const char* action, int error = errno) {
  fail(Status::data, "{}: cannot {}: {}", name, action, std::generic_category().message(error));
}

void write_all(int descriptor, const std::string& name, Index offset,
               std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t done = pwrite(descriptor, bytes.data(), bytes.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail_on(name, "write");
    bytes = bytes.subspan(done);
    offset += done;
  }
}

int open_scratch(const std::string& folder) {
  std::string name = folder + "/recko-XXXXXX";
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) fail_on(folder, "make a scratch file there (TMPDIR chooses the folder)");
  unlink(name.c_str());
  return descriptor;
}

std::string scratch_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

/// Returns 0, or the error.
int flush_to_disk(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 || (fsync(descriptor) != 0 && errno != EINVAL) ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  return error;
}

Path folder_of(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

/// The start of a temporary name, which the process number completes. It tells hosts apart.
std::string partial_prefix(const Path& path) {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}{}{:04x}-", path.filename().string(), partial_mark,
                     Hash().add(host).value() & 0xffffU);
}

/// Removes what killed processes of this host left half written.
void remove_abandoned(const Path& path) {
  const std::string prefix = partial_prefix(path);
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder_of(path), ignored)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix)) continue;
    const auto process = static_cast<pid_t>(std::strtol(name.c_str() + prefix.size(), nullptr, 10));
    if (process > 0 && kill(process, 0) != 0 && errno == ESRCH) fs::remove(entry.path(), ignored);
  }
}

}  // namespace

InputFile::InputFile(const Path& path)
    : name_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail_on(name_, "open");
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail(Status::data, "{}: is {}", name_,
         S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file");
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::read_bytes(Index offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail_on(name_, "read");
    if (done == 0)
      fail(Status::data, "{}: the file is cut off before byte {}", name_,
           offset + std::ssize(bytes));
    bytes = bytes.subspan(done);
    offset += done;
  }
}

std::string InputFile::head(Index limit) const {
  std::string text(std::min(limit, size_), '\0');
  read(0, std::span(text));
  return text;
}

void InputFile::require_size(double bytes, std::string_view source, bool exactly) const {
  const auto size = static_cast<double>(size_);
  if (size < bytes || (exactly && size > bytes)) {
    fail(Status::data, "{}: the file is {}: it has {} bytes, but {} calls for {:.0f}", name_,
         size < bytes ? "cut off" : "too long", size_, source, bytes);
  }
}

ScratchFile::ScratchFile()
    : InputFile("the scratch file in " + scratch_folder() + " (TMPDIR)",
                open_scratch(scratch_folder())) {}

void ScratchFile::write(Index offset, std::span<const std::byte> bytes) const {
  write_all(descriptor_, name_, offset, bytes);
}

OutputFile::OutputFile(const Path& path)
    : name_(Outputs::final_name(path)),
      descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_on(name_, "write");
}

OutputFile::~OutputFile() { close(descriptor_); }

void OutputFile::write_bytes(std::span<const std::byte> bytes) {
  write_all(descriptor_, name_, offset_, bytes);
  offset_ += std::ssize(bytes);
}

Outputs::~Outputs() {
  std::error_code ignored;
  for (const auto& [temporary, path] : files_) fs::remove(temporary, ignored);
}

Path Outputs::add(const Path& path) {
  std::error_code error;
  if (path.filename().empty() || (fs::exists(path, error) && !fs::is_regular_file(path, error))) {
    fail(Status::data, "{}: cannot write: it is a folder or a device, not a file", path.string());
  }
  // A link stays a link: the file that it points to is replaced.
  const Path target = fs::is_symlink(path, error) ? fs::weakly_canonical(path, error) : path;
  fs::create_directories(folder_of(target), error);
  if (error) fail_on(path, "make its folder", error.value());
  remove_abandoned(target);
  const Path temporary = target.parent_path() / (partial_prefix(target) + std::to_string(getpid()));
  if (fs::exists(temporary, error)) {
    for (const auto& file : files_) {
      if (fs::equivalent(file.first, temporary, error))
        fail(Status::usage, "{}: two outputs have this name", path.string());
    }
  }
  files_.emplace_back(temporary, target);
  const OutputFile created(temporary);
  return files_.back().first;
}

void Outputs::commit(const Path& before) {
  for (const auto& [temporary, path] : files_) require_flushed(temporary);
  if (!before.empty() && rename(files_.front().second.c_str(), before.c_str()) != 0 &&
      errno != ENOENT) {
    fail_on(before, "replace");
  }
  for (const auto& [temporary, path] : files_) {
    if (rename(temporary.c_str(), path.c_str()) != 0) fail_on(path, "replace");
    flush_to_disk(folder_of(path));  // Not every file system can; the file itself is safe.
  }
  files_.clear();
}

std::string Outputs::final_name(const Path& temporary) {
  const std::string name = temporary;
  return name.substr(0, name.rfind(partial_mark));
}

void require_flushed(const Path& path) {
  if (const int error = flush_to_disk(path)) fail_on(Outputs::final_name(path), "write", error);
}

void require_writable(const Path& path) {
  Outputs trial;
  OutputFile(trial.add(path)).write(std::string_view("?"));
}

}  // namespace recko::io
