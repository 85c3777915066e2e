#include "core/device/array.hpp"

#include <cstdlib>
#include <cstring>

#include "core/base/format.hpp"
#include "core/base/large_vector.hpp"
#include "core/base/status.hpp"
#include "core/device/kokkos.hpp"

namespace recko {
namespace {

using DeviceBytes = Kokkos::View<char*, DeviceSpace::memory_space, Kokkos::MemoryUnmanaged>;
using HostBytes = Kokkos::View<char*, Kokkos::HostSpace, Kokkos::MemoryUnmanaged>;

bool on_gpu(Memory memory) { return device_is_gpu && memory == Memory::device; }

template <class Space>
std::shared_ptr<void> allocate_in(const char* label, Index bytes) {
  return {Space().allocate(label, bytes),
          [label, bytes](void* block) { Space().deallocate(label, block, bytes); }};
}

}  // namespace

std::shared_ptr<void> allocate_bytes(Memory memory, const char* label, Index bytes) {
  if (bytes == 0) return {};
  try {
    if (on_gpu(memory)) return allocate_in<DeviceSpace::memory_space>(label, bytes);
    if (memory == Memory::pinned && gpu_in_use()) return allocate_in<PinnedMemory>(label, bytes);
    return {allocate_pages(bytes), std::free};
  } catch (const std::exception&) {
    const std::string start = on_gpu(memory) ? "out of GPU memory: " : "out of host memory: ";
    throw Error(Status::data,
                start + label + " needs another " + format_bytes(static_cast<double>(bytes)));
  }
}

void copy_bytes(Memory to_memory, void* to, Memory from_memory, const void* from, Index bytes) {
  if (bytes == 0) return;
  auto* target = static_cast<char*>(to);
  auto* source = const_cast<char*>(static_cast<const char*>(from));
  // NOLINTBEGIN(bugprone-branch-clone): the branches are the same only in a build without a GPU
  if (on_gpu(to_memory) && on_gpu(from_memory)) {
    Kokkos::deep_copy(DeviceSpace(), DeviceBytes(target, bytes), DeviceBytes(source, bytes));
  } else if (on_gpu(to_memory)) {
    Kokkos::deep_copy(DeviceSpace(), DeviceBytes(target, bytes), HostBytes(source, bytes));
  } else if (on_gpu(from_memory)) {
    Kokkos::deep_copy(DeviceSpace(), HostBytes(target, bytes), DeviceBytes(source, bytes));
  } else {
    std::memcpy(to, from, bytes);
    return;
  }
  // NOLINTEND(bugprone-branch-clone)
  if (to_memory == Memory::host || from_memory == Memory::host) fence(Place::device);
}

void zero_bytes(Memory memory, void* to, Index bytes) {
  if (bytes == 0) return;
  if (on_gpu(memory)) {
    Kokkos::deep_copy(DeviceSpace(), DeviceBytes(static_cast<char*>(to), bytes), char{0});
  } else {
    std::memset(to, 0, bytes);
  }
}

}  // namespace recko
