#pragma once

#include <string>

#include "io/files/file.hpp"

namespace recko::io {

/// The bytes that this node could still give the job: the least that the kernel and the control
/// groups of a batch system allow. `root` is where /proc and /sys are.
double available_memory(const Path& root = "/");

/// The same for this process, which a limit on its address space may lower.
double memory_for_process();

/// What this process holds now, and the most that it has held.
struct MemoryUse {
  double now = 0;
  double peak = 0;
};
MemoryUse memory_use();

/// Fails if `what` needs more than there is.
void require_memory(double bytes, const std::string& what);

}  // namespace recko::io
