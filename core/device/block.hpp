#pragma once

// For CUDA builds only: teams with all the shared memory of a multiprocessor, which is several
// times the 48 kB that Kokkos gives.

#include "core/base/status.hpp"
#include "core/device/kokkos.hpp"

namespace recko {

inline int gpu_multiprocessors() { return DeviceSpace().cuda_device_prop().multiProcessorCount; }

inline Index most_shared_bytes() {
  return static_cast<Index>(DeviceSpace().cuda_device_prop().sharedMemPerBlockOptin);
}

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, Kernel::resident)
    run_block(const Kernel kernel) {
  extern __shared__ uint4 block_memory[];
  kernel(static_cast<int>(blockIdx.x), static_cast<int>(threadIdx.x), block_memory);
}

/// Starts blocks of a Kernel behind the work already queued. It has:
///   threads                            of a block
///   resident                           how many blocks should fit on a multiprocessor
///   operator()(block, thread, shared)  where `shared` has `shared_bytes`
template <class Kernel>
void for_each_block(const char* label, Index blocks, Index shared_bytes, const Kernel& kernel) {
  if (blocks == 0) return;
  const Profiled region(label);
  static Index allowed = 0;
  if (shared_bytes > allowed) {
    allowed = shared_bytes;
    cudaFuncSetAttribute(run_block<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                         static_cast<int>(allowed));
  }
  run_block<<<blocks, Kernel::threads, shared_bytes, DeviceSpace().cuda_stream()>>>(kernel);
  if (const cudaError_t error = cudaGetLastError(); error != cudaSuccess)
    throw Error(Status::internal, std::string(label) + ": " + cudaGetErrorString(error));
}

}  // namespace recko
