#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "core/base/types.hpp"

namespace recko {

enum class ValueWidth { exact, short16 };

constexpr int bytes_of(ValueWidth width) { return width == ValueWidth::exact ? 4 : 2; }

/// Each stored row is multiplied by a power of two, which loses nothing, so that its largest value
/// lies in [2^23, 2^24). Values down to 1e-45 of the largest are then normal floats.
inline constexpr int row_top_exponent = 24;

/// A 16-bit value has no sign, 6 bits of exponent and 10 of mantissa. It keeps the precision of a
/// half float over the 19 decades below its row's largest value; smaller values become 0.
using Short = std::uint16_t;
inline constexpr unsigned short_shift = 13;   // A float's 23 bits of mantissa, less 10.
inline constexpr float short_unit = 0x1p88F;  // Puts the top exponent, 63, at 2^24.

inline Short to_short(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, 4);
  // Rounds to nearest, ties to even: 0xfff is just under half of the dropped bits, and the lowest
  // kept bit decides a tie. The bias takes short_unit's 88 off the exponent.
  const std::uint32_t rounded = (bits + 0xfffU + ((bits >> short_shift) & 1U)) >> short_shift;
  constexpr std::uint32_t bias = 88U << 10U;
  return static_cast<Short>(rounded < bias + (1U << 10U) ? 0 : rounded - bias);
}

RECKO_KERNEL_FUNCTION float to_float(float value) { return value; }

RECKO_KERNEL_FUNCTION float to_float(Short value) {
  const std::uint32_t bits = std::uint32_t{value} << short_shift;
  float tiny = 0;
  std::memcpy(&tiny, &bits, 4);
  return tiny * short_unit;
}

/// How a layout's entries are coded, and how many images it serves at once.
struct Coding {
  int block = 8;  ///< 8: one header for the entries of 8 neighbouring cells. 1: one for each entry.
  int lanes = 1;  ///< Interleaved images: 1, 2, 4 or 8.
  ValueWidth values = ValueWidth::exact;
};

/// Well-filled blocks of 16-bit values are stored whole, with zeros. That takes a few more bytes,
/// and far fewer instructions, which are the limit at this width.
constexpr bool stores_whole_blocks(const Coding& coding, Index blocks, Index entries) {
  return coding.block == 8 && coding.values == ValueWidth::short16 && 2 * entries >= 9 * blocks;
}

/// A Coding as compile-time constants.
template <int Block, int Lanes, class ValueType>
struct Coded {
  static constexpr int block = Block;
  static constexpr int lanes = Lanes;
  using Value = ValueType;
};

/// Calls body(Coded<...>{}) for the given coding.
template <class Body>
void with_coding(const Coding& coding, const Body& body) {
  const auto with_lanes = [&]<int Block, class Value>(Coded<Block, 1, Value> single) {
    switch (coding.lanes) {
      case 1:
        return body(single);
      case 2:
        return body(Coded<Block, 2, Value>{});
      case 4:
        return body(Coded<Block, 4, Value>{});
      default:
        return body(Coded<Block, 8, Value>{});
    }
  };
  if (coding.values == ValueWidth::exact) {
    coding.block == 8 ? with_lanes(Coded<8, 1, float>{}) : with_lanes(Coded<1, 1, float>{});
  } else {
    coding.block == 8 ? with_lanes(Coded<8, 1, Short>{}) : with_lanes(Coded<1, 1, Short>{});
  }
}

}  // namespace recko
