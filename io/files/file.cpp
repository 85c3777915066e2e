#include "io/files/file.hpp"

#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <system_error>

#include "core/base/error.hpp"
#include "io/files/outputs.hpp"

namespace recko::io {
namespace {

void write_all(int descriptor, const std::string& name, Index offset,
               std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t done = pwrite(descriptor, bytes.data(), bytes.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail_on(name, "write", errno);
    bytes = bytes.subspan(done);
    offset += done;
  }
}

int open_scratch(const std::string& folder) {
  std::string name = folder + "/recko-XXXXXX";
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0)
    fail_on(folder, "make a scratch file there (TMPDIR chooses the folder)", errno);
  unlink(name.c_str());
  return descriptor;
}

}  // namespace

std::string scratch_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

void fail_on(const std::string& name, const char* action, int error) {
  fail(Status::data, "{}: cannot {}: {}", name, action, std::generic_category().message(error));
}

Location::Location(const std::string& text) : path(text) {
  const std::size_t mark = text.rfind(":/");
  if (mark == std::string::npos || is_present(path)) return;
  path = text.substr(0, mark);
  object = text.substr(mark + 1);
}

InputFile::InputFile(const Path& path)
    : name_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail_on(name_, "open", errno);
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    fail(Status::data, "{}: is {}", name_,
         S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file");
  }
  size_ = status.st_size;
  InputLedger::note(path);
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::read_bytes(Index offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) fail_on(name_, "read", errno);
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

// Many cluster file systems have no locks, and answer with other errors.
bool InputFile::is_locked() const {
  return flock(descriptor_, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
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

std::shared_ptr<void> ScratchFile::map_more(Index bytes) {
  if (bytes == 0) return {};
  const Index start = round_up(size_, sysconf(_SC_PAGESIZE));
  if (const int error = posix_fallocate(descriptor_, start, bytes)) fail_on(name_, "write", error);
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, start);
  if (block == MAP_FAILED) fail_on(name_, "map", errno);
  size_ = start + bytes;
  return {block, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

OutputFile::OutputFile(const Path& path)
    : name_(Outputs::final_name(path)),
      descriptor_(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_on(name_, "write", errno);
}

OutputFile::~OutputFile() { close(descriptor_); }

void OutputFile::write_bytes(std::span<const std::byte> bytes) {
  write_all(descriptor_, name_, offset_, bytes);
  offset_ += std::ssize(bytes);
}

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
