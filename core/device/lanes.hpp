#pragma once

// A CPU's vector register of floats or doubles, for code that is written once for a number and for
// a vector of them. nvcc does not see this file.

#include <cstring>

#if defined(__SSE2__)
#include <immintrin.h>
#endif

#include "core/base/types.hpp"

namespace recko {

#if defined(__AVX512F__)
inline constexpr int register_bytes = 64;
#elif defined(__AVX__)
inline constexpr int register_bytes = 32;
#else
inline constexpr int register_bytes = 16;
#endif

template <class Real>
struct Register {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops the attribute from a dependent alias
  typedef Real Type __attribute__((vector_size(register_bytes)));
  static constexpr int lanes = register_bytes / sizeof(Real);

  static Type load(const Real* from) {
    Type value;
    std::memcpy(&value, from, sizeof(value));
    return value;
  }
  static void store(Real* to, Type value) { std::memcpy(to, &value, sizeof(value)); }
};

/// Copies whole, aligned cache lines without first reading the ones that they replace. Call
/// finish_streaming() before another thread reads them.
inline void stream_lines(void* to, const void* from, Index bytes) {
#if defined(__AVX__)
  for (Index i = 0; i < bytes / 32; ++i)
    _mm256_stream_si256(static_cast<__m256i*>(to) + i, static_cast<const __m256i*>(from)[i]);
#else
  std::memcpy(to, from, bytes);
#endif
}

inline void finish_streaming() {
#if defined(__AVX__)
  _mm_sfence();
#endif
}

}  // namespace recko
