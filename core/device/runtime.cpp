#include "core/device/runtime.hpp"

#include <sched.h>

#include <array>
#include <atomic>
#include <exception>
#include <vector>

#include "core/base/status.hpp"
#include "core/device/gpu_status.hpp"
#include "core/device/kokkos.hpp"

#if defined(KOKKOS_ENABLE_CUDA)
#include <cuda.h>
#endif

namespace recko {
namespace {

enum class State { stopped, on_host, on_gpu };
State state = State::stopped;

#if defined(KOKKOS_ENABLE_CUDA)
void require_gpu(int gpu) {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result != cudaSuccess || gpu >= count) {
    const char* cause =
        result == cudaSuccess ? "CUDA sees no such device" : cudaGetErrorString(result);
    throw Error(Status::data, "cannot use GPU " + std::to_string(gpu) + ": " + cause +
                                  "; to run without one, set devices.max_devices_to_use = 0");
  }
}
#else
void require_gpu(int /*gpu*/) {}
#endif

}  // namespace

Runtime::Runtime(int threads, int gpu) {
  const bool use_gpu = device_is_gpu && gpu >= 0;
  if (use_gpu) require_gpu(gpu);
  initialize_kokkos(threads, gpu);
  state = use_gpu ? State::on_gpu : State::on_host;
}

Runtime::~Runtime() {
  finalize_kokkos(state == State::on_host);
  state = State::stopped;
}

std::vector<int> allowed_cpus() {
  std::vector<int> cpus;
#if defined(KOKKOS_ENABLE_OPENMP)
  // With OMP_PROC_BIND this thread is already bound to one core, but the places list them all.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    const std::size_t before = cpus.size();
    cpus.resize(before + omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, cpus.data() + before);
  }
#endif
  cpu_set_t mask;
  if (!cpus.empty() || sched_getaffinity(0, sizeof(mask), &mask) != 0) return cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &mask)) cpus.push_back(cpu);
  }
  return cpus;
}

std::vector<std::string> visible_gpus() {
  std::vector<std::string> addresses;
#if defined(KOKKOS_ENABLE_CUDA)
  int count = 0;
  if (cudaGetDeviceCount(&count) != cudaSuccess) return addresses;
  for (int gpu = 0; gpu < count; ++gpu) {
    std::array<char, 32> address{};
    cudaDeviceGetPCIBusId(address.data(), address.size(), gpu);
    std::array<char, 256> product{};
    CUdevice device = 0;
    CUuuid uuid{};
    cuDeviceGet(&device, gpu);
    cuDeviceGetName(product.data(), product.size(), device);
    cuDeviceGetUuid_v2(&uuid, device);  // Only this version gives that of a MIG slice.
    addresses.push_back(
        gpu_identity(product.data(), address.data(), std::as_bytes(std::span(uuid.bytes))));
  }
#endif
  return addresses;
}

bool has_threads() { return std::string(HostSpace::name()) != "Serial"; }
bool built_for_gpu() { return device_is_gpu; }
bool gpu_in_use() { return state == State::on_gpu; }

std::string backend_name() {
  if (state == State::on_host) return HostSpace::name();
  return DeviceSpace::name();
}

std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION / 10000) + '.' + std::to_string(KOKKOS_VERSION / 100 % 100) +
         '.' + std::to_string(KOKKOS_VERSION % 100);
}

std::string gpu_name() {
#if defined(KOKKOS_ENABLE_CUDA)
  if (gpu_in_use()) return DeviceSpace().cuda_device_prop().name;
#endif
  return "none";
}

Index gpu_free_bytes() {
#if defined(KOKKOS_ENABLE_CUDA)
  std::size_t free = 0;
  std::size_t total = 0;
  if (gpu_in_use() && cudaMemGetInfo(&free, &total) == cudaSuccess) return static_cast<Index>(free);
#endif
  return 0;
}

// NOLINTBEGIN(readability-convert-member-functions-to-static): only without a GPU
void Milestone::set([[maybe_unused]] Place place) {
#if defined(KOKKOS_ENABLE_CUDA)
  if (place == Place::host || !gpu_in_use()) return;
  if (cudaEvent_t made = nullptr;
      !event_ && cudaEventCreateWithFlags(&made, cudaEventDisableTiming) == cudaSuccess)
    event_.reset(made, cudaEventDestroy);
  if (cudaEventRecord(static_cast<cudaEvent_t>(event_.get()), DeviceSpace().cuda_stream()) !=
      cudaSuccess)
    fence(place);
#endif
}

void Milestone::wait() const {
#if defined(KOKKOS_ENABLE_CUDA)
  if (event_ && cudaEventSynchronize(static_cast<cudaEvent_t>(event_.get())) != cudaSuccess)
    fence(Place::device);  // It names the fault.
#endif
}
// NOLINTEND(readability-convert-member-functions-to-static)

void* gpu_stream() {
#if defined(KOKKOS_ENABLE_CUDA)
  if (gpu_in_use()) return DeviceSpace().cuda_stream();
#endif
  return nullptr;
}

void launch_foreign_kernel([[maybe_unused]] const void* kernel, [[maybe_unused]] Index threads,
                           [[maybe_unused]] int block, [[maybe_unused]] void** arguments) {
#if defined(KOKKOS_ENABLE_CUDA)
  const cudaError_t status =
      cudaLaunchKernel(kernel, dim3(static_cast<unsigned>(divide_up(threads, block))), dim3(block),
                       arguments, 0, static_cast<cudaStream_t>(gpu_stream()));
  if (status != cudaSuccess)
    throw Error(Status::data,
                std::string("a library's kernel did not start: ") + cudaGetErrorString(status));
#endif
}

int host_threads() { return HostSpace().concurrency(); }

void for_each_thread(const char* label, const std::function<void(int)>& body) {
  const int threads = host_threads();
  std::vector<std::exception_ptr> failures(threads);
  const Range<HostSpace, Kokkos::Schedule<Kokkos::Static>> range(0, threads, Kokkos::ChunkSize(1));
  Kokkos::parallel_for(label, range, [&](Index thread) {
    try {
      body(static_cast<int>(thread));
    } catch (...) {
      failures[thread] = std::current_exception();
    }
  });
  for (const auto& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

void for_each_range(const char* label, Index n, const std::function<void(Index, Index)>& body) {
  for_each_thread(label, [&](int thread) { std::apply(body, share_of(thread, n)); });
}

void for_each_task(const char* label, Index n, const std::function<void(Index)>& body) {
  std::atomic<Index> next = 0;
  for_each_thread(label, [&](int) {
    for (Index i = 0; (i = next++) < n;) body(i);
  });
}

void fence(Place place) {
  if (place == Place::device) DeviceSpace().fence();
}

Profiled::Profiled(const char* label) { Kokkos::Profiling::pushRegion(label); }
Profiled::~Profiled() { Kokkos::Profiling::popRegion(); }

}  // namespace recko
