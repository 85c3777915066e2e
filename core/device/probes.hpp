#pragma once

// Small kernels that each show one property of a machine. On a GPU those without a result return
// before the work is done.

#include <cstdint>
#include <span>

#include "core/device/runtime.hpp"

namespace recko {

/// A scattered whole number below 2^bits, for `bits` from 1 to 32.
/// The factors are SplitMix64's, as in core/base/hash.hpp.
RECKO_KERNEL_FUNCTION std::uint32_t pattern_at(Index i, int bits) {
  const std::uint64_t spread = static_cast<std::uint64_t>(i + 1) * 0x9e3779b97f4a7c15U;
  return static_cast<std::uint32_t>((spread ^ (spread >> 29U)) * 0xbf58476d1ce4e5b9U >>
                                    (64 - bits));
}

/// words[i] = start + i step, modulo 2^32.
void fill_progression(Place place, std::uint32_t start, std::uint32_t step,
                      std::span<std::uint32_t> words);

/// How many words differ from that.
Index count_departures(Place place, std::uint32_t start, std::uint32_t step,
                       std::span<const std::uint32_t> words);

/// The sum of the first `count` such words, modulo 2^32.
constexpr std::uint32_t progression_sum(std::uint32_t start, std::uint32_t step, Index count) {
  return static_cast<std::uint32_t>(count) * start +
         static_cast<std::uint32_t>(count * (count - 1) / 2) * step;
}

/// c = a + b. The vectors start at multiples of 16 bytes, and their length is a multiple of 4.
void add_vectors(Place place, std::span<const std::uint32_t> a, std::span<const std::uint32_t> b,
                 std::span<std::uint32_t> c);

inline constexpr int product_tile = 64;

/// C = A B for n x n matrices in rows. The first gives each element a thread. The second passes
/// tiles through the scratch memory of teams, and needs n to be a multiple of `product_tile`.
void multiply_naively(Place place, int n, std::span<const float> a, std::span<const float> b,
                      std::span<float> c);
void multiply_in_tiles(Place place, int n, std::span<const float> a, std::span<const float> b,
                       std::span<float> c);

}  // namespace recko
