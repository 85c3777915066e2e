#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/base/types.hpp"

namespace recko {

/// Where data live and kernels run. In a build without a GPU the device is the host.
enum class Place { host, device };

/// Keeps Kokkos running. One exists in a process, around everything that computes.
class Runtime {
 public:
  /// `gpu` is a CUDA device number, or -1 for none. With 0 `threads`, OpenMP decides.
  Runtime(int threads, int gpu);
  ~Runtime();
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
};

/// These two work before Kokkos starts. GPUs are PCI addresses, in CUDA's order, which follows
/// CUDA_VISIBLE_DEVICES.
std::vector<int> allowed_cpus();
std::vector<std::string> visible_gpus();

bool has_threads();
bool built_for_gpu();
bool gpu_in_use();

inline bool runs_on_gpu(Place place) { return place == Place::device && gpu_in_use(); }

/// The GPU if one is in use.
inline Place best_place() { return gpu_in_use() ? Place::device : Place::host; }

/// "Cuda", "OpenMP" or "Serial": what this process computes with, or would by default.
std::string backend_name();
std::string kokkos_version();

/// The name and free memory of the GPU in use.
std::string gpu_name();
Index gpu_free_bytes();

/// The CUDA stream that kernels run on and fence() waits for, to give to libraries.
void* gpu_stream();

/// Queues a kernel of a library that shares this program's CUDA runtime, in blocks of `block`.
void launch_foreign_kernel(const void* kernel, Index threads, int block, void** arguments);

int host_threads();

/// Calls body(t) for each host thread t, always on the same thread, and rethrows a failure.
void for_each_thread(const char* label, const std::function<void(int)>& body);

/// A host thread's even part of [0, n): its start and its end.
inline std::pair<Index, Index> share_of(int thread, Index n) {
  const Index threads = host_threads();
  return {n * thread / threads, n * (thread + 1) / threads};
}

/// Calls body(i) for each i in [0, n), on whichever host thread is free.
void for_each_task(const char* label, Index n, const std::function<void(Index)>& body);

/// Calls body(begin, end) on each host thread, for its share.
void for_each_range(const char* label, Index n, const std::function<void(Index, Index)>& body);

/// Waits for the kernels and copies that were started in `place`.
void fence(Place place);

/// A point in the queue of a GPU's work, which the host can wait for while later work goes on.
class Milestone {
 public:
  void set(Place place);
  void wait() const;

 private:
  std::shared_ptr<void> event_;
};

/// Names a stretch of the program for Kokkos Tools and Nsight.
class Profiled {
 public:
  explicit Profiled(const char* label);
  ~Profiled();
  Profiled(const Profiled&) = delete;
  Profiled& operator=(const Profiled&) = delete;
};

}  // namespace recko
