#pragma once

// What kernels need from a warp. On a CPU one thread plays all 32, so the same code is tested
// there.

#include <cstring>

#include "core/device/kokkos.hpp"

namespace recko {

/// N numbers that a GPU moves in 16-byte loads.
template <class T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Packet {
  T at[N];  // NOLINT(*-avoid-c-arrays): std::array is not usable in device code
};

KOKKOS_INLINE_FUNCTION unsigned count_bits(unsigned bits) {
#if defined(__CUDA_ARCH__)
  return __popc(bits);
#else
  return __builtin_popcount(bits);
#endif
}

/// Loads data that is used once, so that it does not push the vectors out of the cache.
template <class T>
KOKKOS_INLINE_FUNCTION T load_once(const T* from) {
  T value;
#if defined(__CUDA_ARCH__)
  if constexpr (sizeof(T) <= 4) {
    value = __ldcs(from);
  } else {
    using Word = std::conditional_t<sizeof(T) == 8, uint2, uint4>;
    Word words[sizeof(T) / sizeof(Word)];
    for (unsigned i = 0; i < sizeof(T) / sizeof(Word); ++i) {
      words[i] = __ldcs(reinterpret_cast<const Word*>(from) + i);
    }
    memcpy(&value, words, sizeof(T));
  }
#else
  std::memcpy(&value, from, sizeof(T));
#endif
  return value;
}

/// Loads N floats that no thread of this kernel writes.
template <int N>
KOKKOS_INLINE_FUNCTION Packet<float, N> load_packet(const float* from) {
  Packet<float, N> packet;
#if defined(__CUDA_ARCH__)
  using Word = std::conditional_t<N == 1, float, std::conditional_t<N == 2, float2, float4>>;
  Word words[sizeof(packet) / sizeof(Word)];
  for (unsigned i = 0; i < sizeof(packet) / sizeof(Word); ++i) {
    words[i] = __ldg(reinterpret_cast<const Word*>(from) + i);
  }
  memcpy(&packet, words, sizeof(packet));
#else
  std::memcpy(&packet, from, sizeof(packet));
#endif
  return packet;
}

/// Starts a line on its way from memory to the GPU's shared cache.
KOKKOS_INLINE_FUNCTION void prefetch_line([[maybe_unused]] const void* line) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(line));
#endif
}

/// Runs a warp of a Kernel, which has:
///   Task task(warp)            what the warp's threads share
///   Sum compute(task, thread)  a Packet of floats
///   int stop(task)             sums are added over threads that differ in bits [start, stop)
///   void store(task, thread, sum)
template <class Kernel>
struct WarpRunner {
  Kernel kernel;

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
#if defined(__CUDA_ARCH__)
    const int thread = static_cast<int>(i & 31);
    const auto task = kernel.task(i >> 5);
    auto sum = kernel.compute(task, thread);
    for (int other = Kernel::start; other < kernel.stop(task); other *= 2) {
      for (float& part : sum.at) part += __shfl_xor_sync(0xffffffffU, part, other);
    }
    kernel.store(task, thread, sum);
#else
    const auto task = kernel.task(i);
    Packet<decltype(kernel.compute(task, 0)), 32> sums;
    for (int thread = 0; thread < 32; ++thread) sums.at[thread] = kernel.compute(task, thread);
    for (int other = Kernel::start; other < kernel.stop(task); other *= 2) {
      const auto before = sums;
      for (int thread = 0; thread < 32; ++thread) {
        const float* from = before.at[thread ^ other].at;
        for (float& part : sums.at[thread].at) part += *from++;
      }
    }
    for (int thread = 0; thread < 32; ++thread) kernel.store(task, thread, sums.at[thread]);
#endif
  }
};

/// `Blocks` is how many blocks of 128 threads should fit on a multiprocessor.
template <int Blocks, class Kernel>
void for_each_warp(const char* label, Index warps, const Kernel& kernel) {
  const Range<DeviceSpace, Kokkos::LaunchBounds<128, Blocks>> range(
      0, warps * (device_is_gpu ? 32 : 1));
  Kokkos::parallel_for(label, range, WarpRunner<Kernel>{kernel});
}

}  // namespace recko
