#include "io/files/outputs.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "io/files/text.hpp"

namespace recko::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view partial_mark = ".partial-";

/// Returns 0, or the error.
int flush_to_disk(const Path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 || (fsync(descriptor) != 0 && errno != EINVAL) ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  return error;
}

Path folder_of(const Path& path) { return path.has_parent_path() ? path.parent_path() : "."; }

void make_folder_of(const Path& path) {
  std::error_code error;
  fs::create_directories(folder_of(path), error);
  if (error) fail_on(path, "make its folder", error.value());
}

/// A link stays a link: the file that it points to is replaced.
Path target_of(const Path& path) {
  std::error_code ignored;
  return fs::is_symlink(path, ignored) && is_present(path) ? fs::canonical(path) : path;
}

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

/// A rename would replace any of these without a word.
void refuse_protected(const Path& path) {
  if (const auto input = InputLedger::find(path)) {
    fail(Status::usage, "{}: the output would replace {}, which is an input", path.string(),
         input->string());
  }
  struct stat status{};
  const bool present = stat(path.c_str(), &status) == 0;
  if (path.filename().empty() || (present && !S_ISREG(status.st_mode)))
    fail(Status::data, "{}: cannot write: it is a folder or a device, not a file", path.string());
  if (present && ((status.st_mode & 0222U) == 0 || access(path.c_str(), W_OK) != 0))
    fail(Status::data, "{}: cannot write: it is write-protected", path.string());
}

/// The mode, the group and the access list. If the group cannot be kept, its rights go with it.
void inherit_permissions(const Path& old, const Path& fresh) {
  struct stat status{};
  if (stat(old.c_str(), &status) != 0) return;
  constexpr const char* list_name = "system.posix_acl_access";
  std::string list(65536, '\0');  // The longest that Linux allows.
  const ssize_t length = getxattr(old.c_str(), list_name, list.data(), list.size());
  length > 0 ? setxattr(fresh.c_str(), list_name, list.data(), length, 0)
             : removexattr(fresh.c_str(), list_name);
  const bool same_group = chown(fresh.c_str(), static_cast<uid_t>(-1), status.st_gid) == 0;
  chmod(fresh.c_str(), (status.st_mode & (same_group ? 0777U : 0707U)) | 0600U);
}

}  // namespace

Outputs::~Outputs() {
  std::error_code ignored;
  for (const auto& [temporary, path] : files_) fs::remove(temporary, ignored);
}

void Outputs::require_replaceable(const std::string& name) const {
  if (existing_ == Existing::refuse)
    fail(Status::usage, "{}: it exists already; --force replaces it", name);
}

Path Outputs::reserve(const Path& path) {
  refuse_protected(path);
  const Path target = target_of(path);
  make_folder_of(target);
  remove_abandoned(target);
  const Path temporary = target.parent_path() / (partial_prefix(target) + std::to_string(getpid()));
  for (const auto& file : files_) {
    if (is_present(temporary) && same_file(file.first, temporary))
      fail(Status::usage, "{}: two outputs have this name", path.string());
  }
  files_.emplace_back(temporary, target);
  const OutputFile created(temporary);
  inherit_permissions(target, temporary);
  return files_.back().first;
}

Path Outputs::add(const Path& path) {
  Path temporary = reserve(path);
  if (is_present(path)) require_replaceable(path);
  return temporary;
}

Path Outputs::add_copy(const Path& path) {
  Path temporary = reserve(path);
  std::error_code error;
  fs::copy_file(path, temporary, fs::copy_options::overwrite_existing, error);
  if (error) fail_on(path, "copy it", error.value());
  inherit_permissions(path, temporary);
  return temporary;
}

void Outputs::retire(const Path& output, const std::vector<Path>& outdated) {
  if (outdated.empty()) return;
  require_replaceable(outdated[0]);
  Path folder;
  for (int number = 1; folder.empty() || is_present(folder); ++number)
    folder = fmt::format("{}.earlier-{}", output.string(), number);
  for (const Path& path : outdated) retired_.emplace_back(path, folder / path.filename());
  retirement_ =
      outdated[0].extension() == ".json"
          ? fmt::format("{} is not as recko wrote it, so it moves into the folder {}",
                        outdated[0].string(), folder.string())
          : fmt::format("the frames that an earlier {} left, from {} on, move into the folder {}",
                        output.string(), outdated[0].string(), folder.string());
}

void Outputs::commit(const Path& before) {
  for (const auto& [temporary, path] : files_) {
    refuse_protected(path);  // It may have been read since it was added.
    require_flushed(temporary);
  }
  for (const auto& [path, place] : retired_) {
    make_folder_of(place);
    if (rename(path.c_str(), place.c_str()) != 0) fail_on(path, "move", errno);
  }
  if (!before.empty() && rename(files_.front().second.c_str(), before.c_str()) != 0 &&
      errno != ENOENT) {
    fail_on(before, "replace", errno);
  }
  for (const auto& [temporary, path] : files_) {
    if (rename(temporary.c_str(), path.c_str()) != 0) fail_on(path, "replace", errno);
    flush_to_disk(folder_of(path));  // Not every file system can; the file itself is safe.
  }
  files_.clear();
  retired_.clear();
}

std::string Outputs::final_name(const Path& temporary) {
  const std::string name = temporary;
  return name.substr(0, name.rfind(partial_mark));
}

Claim::Claim(const Path& path) {
  const Path target = target_of(path);
  make_folder_of(target);
  lock_ = target.parent_path() / fmt::format(".{}.lock", target.filename().string());
  // A holder removes the file as it leaves, so a lock on a file that has no name is worth nothing.
  for (struct stat status{}; status.st_nlink == 0;) {
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = open(lock_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor_ < 0) fail_on(lock_, "write", errno);
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(descriptor_);
      fail(Status::data, "{}: another run of recko is writing it; give each run names of its own",
           path.string());
    }
    if (fstat(descriptor_, &status) != 0) status.st_nlink = 0;
  }
}

Claim::~Claim() {
  unlink(lock_.c_str());
  close(descriptor_);
}

void require_flushed(const Path& path) {
  if (const int error = flush_to_disk(path)) fail_on(Outputs::final_name(path), "write", error);
}

void require_writable(const Path& path) {
  const bool is_series = lower_case(path.extension().string()) == ".dcm" && is_folder(path);
  if (!is_series || InputLedger::find(path)) refuse_protected(path);
  const Path target = target_of(path);
  Path folder = folder_of(target);
  while (!is_present(folder) && folder != folder_of(folder)) folder = folder_of(folder);
  const Path trial = folder / (partial_prefix(target) + std::to_string(getpid()));
  const int descriptor = open(trial.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
  const int error = descriptor < 0 || write(descriptor, "?", 1) != 1 ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  unlink(trial.c_str());
  if (error != 0) fail_on(path, "write", error);
}

}  // namespace recko::io
