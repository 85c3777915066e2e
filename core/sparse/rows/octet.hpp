#pragma once

// Eight floats in a vector register. This is the only file that knows an instruction set.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#if defined(__SSE__)
#include <immintrin.h>
#endif

#include "core/sparse/rows/values.hpp"

namespace recko {

using Octet = float __attribute__((vector_size(32)));
using OctetBits = std::int32_t __attribute__((vector_size(32)));

inline Octet load(const float* from) {
  Octet octet;
  std::memcpy(&octet, from, sizeof(octet));
  return octet;
}

inline Octet load(const Short* from) {
#if defined(__AVX2__)
  const auto bits =
      OctetBits(_mm256_cvtepu16_epi32(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
#else
  const OctetBits bits{from[0], from[1], from[2], from[3], from[4], from[5], from[6], from[7]};
#endif
  return Octet(bits << short_shift) * short_unit;
}

/// The two floats at each of eight places in a table, with one load for each place.
template <class T>
std::array<Octet, 2> gather_pairs(const T* table, OctetBits places) {
  using Pairs = double __attribute__((vector_size(32)));
  const auto pair = [&](int lane) {
    double both = 0;
    std::memcpy(&both, table + places[lane], sizeof(both));
    return both;
  };
  const auto a = Octet(Pairs{pair(0), pair(1), pair(4), pair(5)});
  const auto b = Octet(Pairs{pair(2), pair(3), pair(6), pair(7)});
  return {__builtin_shufflevector(a, b, 0, 2, 8, 10, 4, 6, 12, 14),
          __builtin_shufflevector(a, b, 1, 3, 9, 11, 5, 7, 13, 15)};
}

inline void store(float* to, Octet octet) { std::memcpy(to, &octet, sizeof(octet)); }

/// Element i of the result is octet[index[i] mod 8].
inline Octet permute(Octet octet, OctetBits index) {
#if defined(__AVX2__)
  return _mm256_permutevar8x32_ps(octet, __m256i(index));
#else
  Octet result{};
  for (int i = 0; i < 8; ++i) result[i] = octet[index[i] & 7];
  return result;
#endif
}

/// Exchanges each element i with element i ^ twist.
inline Octet twisted(Octet octet, int twist) {
  return permute(octet, OctetBits{0, 1, 2, 3, 4, 5, 6, 7} ^ twist);
}

/// A bit for each element where a comparison holds.
inline unsigned mask_of(OctetBits comparison) {
#if defined(__AVX__)
  return _mm256_movemask_ps(__m256(comparison));
#else
  unsigned mask = 0;
  for (unsigned i = 0; i < 8; ++i) mask |= (comparison[i] & 1U) << i;
  return mask;
#endif
}

/// For each mask, where each element comes from, and all ones where there is one.
struct alignas(32) MaskTable {
  std::array<std::array<std::int32_t, 8>, 256> from{};
  std::array<std::array<std::int32_t, 8>, 256> present{};

  constexpr explicit MaskTable(bool expanding) {
    for (unsigned mask = 0; mask < 256; ++mask) {
      for (int bit = 0, packed = 0; bit < 8; ++bit) {
        if (((mask >> bit) & 1U) == 0) continue;
        from[mask][expanding ? bit : packed] = expanding ? packed : bit;
        present[mask][expanding ? bit : packed] = -1;
        ++packed;
      }
    }
  }

  OctetBits operator[](unsigned mask) const { return std::bit_cast<OctetBits>(from[mask]); }
};

/// Moves the elements that `mask` names to the front.
inline Octet compress(Octet octet, unsigned mask) {
  static constexpr MaskTable table(false);
  return permute(octet, table[mask]);
}

/// Spreads the first elements over the places that `mask` names, with zeros between.
inline Octet expand(Octet packed, unsigned mask) {
  static constexpr MaskTable table(true);
  return Octet(OctetBits(permute(packed, table[mask])) &
               std::bit_cast<OctetBits>(table.present[mask]));
}

/// Starts a line on its way into the core's second cache. It may lie beyond the end of `base`.
inline void prefetch(const void* base, Index bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not point there
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(base) + bytes),
                     0, 2);
}

/// A bit for each of 64 bytes, set where the byte is not 0.
inline std::uint64_t nonzero_bytes(const std::uint8_t* bytes) {
  std::uint64_t zeros = 0;
#if defined(__SSE2__)
#pragma GCC unroll 4
  for (unsigned i = 0; i < 64; i += 16) {
    const __m128i part = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + i));
    zeros |=
        static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(part, _mm_setzero_si128())))
        << i;
  }
#else
  for (unsigned i = 0; i < 64; ++i) zeros |= std::uint64_t{bytes[i] == 0 ? 1U : 0U} << i;
#endif
  return ~zeros;
}

/// While it lives, this thread treats denormals as zero, which x86 would take far longer over.
class FlushDenormals {
#if defined(__SSE__)
 public:
  /// Bit 15 of MXCSR flushes results to zero, and bit 6 does so with operands.
  FlushDenormals() { _mm_setcsr(saved_ | 0x8040U); }
  ~FlushDenormals() { _mm_setcsr(saved_); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;

 private:
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace recko
