#include "io/files/memory.hpp"

#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>

#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "io/files/text.hpp"

namespace recko::io {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// The number after `key` in a file of "key number" lines, or the first number with no key.
double read_value(const Path& path, std::string_view key, double otherwise) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::string_view rest = line;
    if (key.empty() || take_word(rest) == key)
      return parse_real(take_word(rest)).value_or(otherwise);
  }
  return otherwise;
}

/// Cached files do not count, because the kernel gives them up.
double room_in_groups(const Path& top, Path group, const char* limit, const char* used) {
  double room = unlimited;
  for (;; group = group.parent_path()) {
    const Path folder = top / group.relative_path();
    room = std::min(room, read_value(folder / limit, "", unlimited) -
                              read_value(folder / "memory.stat", used, 0));
    if (!group.has_relative_path()) return room;
  }
}

}  // namespace

double available_memory(const Path& root) {
  double room = 1024 * read_value(root / "proc/meminfo", "MemAvailable:", unlimited);
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto fields = split(line, ':');
    if (fields.size() != 3) continue;
    if (fields[1].empty()) {
      room =
          std::min(room, room_in_groups(root / "sys/fs/cgroup", fields[2], "memory.max", "anon"));
    } else if (fields[1] == "memory") {
      room = std::min(room, room_in_groups(root / "sys/fs/cgroup/memory", fields[2],
                                           "memory.limit_in_bytes", "total_rss"));
    }
  }
  return std::max(room, 0.0);
}

double memory_for_process() {
  double room = available_memory();
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    room = std::min(room, static_cast<double>(limit.rlim_cur) -
                              1024 * read_value("/proc/self/status", "VmSize:", 0));
  }
  return std::max(room, 0.0);
}

MemoryUse memory_use() {
  malloc_trim(0);  // Holes in the heap are not in use.
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const double now = 1024 * read_value("/proc/self/status", "VmRSS:", 0);
  // The second also counts what the parent held when it started this process.
  return {now,
          1024 * read_value("/proc/self/status", "VmHWM:", static_cast<double>(usage.ru_maxrss))};
}

void require_memory(double bytes, const std::string& what) {
  if (bytes < 1e7) return;
  const double room = memory_for_process();
  if (bytes > room) {
    fail(Status::data, "{} needs {} of memory, but {} is available", what, format_bytes(bytes),
         format_bytes(room));
  }
}

}  // namespace recko::io
