#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <limits>
#include <span>
#include <string>
#include <utility>

#include "io/files/file.hpp"

namespace recko::io {

static_assert(std::endian::native == std::endian::little, "the readers assume a little-endian CPU");

/// How a file stores a number.
struct NumberType {
  enum class Kind { signed_integer, unsigned_integer, real, complex };

  Kind kind = Kind::real;
  int bytes = 4;
  bool big_endian = false;

  bool supported() const {
    return bytes == 4 || bytes == 8 || (kind != Kind::real && (bytes == 1 || bytes == 2));
  }
  bool operator==(const NumberType&) const = default;

  template <class T>
  static constexpr NumberType of() {
    if (std::is_same_v<T, std::complex<double>>) return {Kind::complex, sizeof(T), false};
    const Kind integer = std::is_signed_v<T> ? Kind::signed_integer : Kind::unsigned_integer;
    return {std::is_floating_point_v<T> ? Kind::real : integer, sizeof(T), false};
  }
};

/// An index that does not fit becomes the largest number that does, which is in no range.
template <class To, class From>
To converted(From value) {
  if constexpr (std::is_floating_point_v<To>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_floating_point_v<From>) {
    const bool whole = value >= 0 && value < 0x1p32 && value == std::floor(value);
    return whole ? static_cast<To>(value) : std::numeric_limits<To>::max();
  } else {
    return std::in_range<To>(value) ? static_cast<To>(value) : std::numeric_limits<To>::max();
  }
}

/// Reads and converts numbers of any supported type.
void read_numbers(const InputFile& file, Index offset, const NumberType& type,
                  std::span<float> out);
void read_numbers(const InputFile& file, Index offset, const NumberType& type,
                  std::span<std::uint32_t> out);

/// The same for bytes in memory.
void convert_numbers(std::span<const std::byte> bytes, const NumberType& type,
                     std::span<float> out);

/// The place of the first value that is negative, infinite or NaN, or -1.
Index first_bad_value(std::span<const float> values);

/// "is NaN", "is infinite" or "is negative (-3)".
std::string describe_bad_value(float value);

}  // namespace recko::io
