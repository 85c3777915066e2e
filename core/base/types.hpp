#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

// Marks a function that kernels call, in headers that do not include Kokkos.
#if defined(__CUDACC__)
#define RECKO_KERNEL_FUNCTION __host__ __device__ __forceinline__
#else
#define RECKO_KERNEL_FUNCTION inline
#endif

namespace recko {

/// Rows, entries, voxels and bytes are all counted in 64 bits.
using Index = std::int64_t;

RECKO_KERNEL_FUNCTION constexpr Index divide_up(Index n, Index step) {
  return (n + step - 1) / step;
}
RECKO_KERNEL_FUNCTION constexpr Index round_up(Index n, Index step) {
  return divide_up(n, step) * step;
}

/// n mod m, never negative.
constexpr Index modulo(Index n, Index m) { return ((n % m) + m) % m; }

}  // namespace recko
