#include "io/files/numbers.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>

namespace recko::io {
namespace {

/// Bytes in memory, read as a file is.
struct InMemory {
  std::span<const std::byte> bytes;

  template <class T>
  void read(Index offset, std::span<T> values) const {
    std::memcpy(values.data(), &bytes[offset], values.size_bytes());
  }
};

template <class From, class To, class Source>
void read_as(const Source& file, Index offset, bool big_endian, std::span<To> out) {
  // Negative 32-bit indices need no conversion: as unsigned numbers they are out of any range.
  if (sizeof(From) == sizeof(To) && std::is_integral_v<From> == std::is_integral_v<To> &&
      !big_endian) {
    return file.read(offset, out);
  }
  std::array<From, 8192> buffer;
  for (std::size_t first = 0; first < out.size(); first += buffer.size()) {
    const auto stored = std::span(buffer).first(std::min(buffer.size(), out.size() - first));
    file.read(offset + static_cast<Index>(first * sizeof(From)), stored);
    if (big_endian) {
      for (From& value : stored) std::ranges::reverse(std::as_writable_bytes(std::span(&value, 1)));
    }
    std::ranges::transform(stored, out.begin() + first,
                           [](From value) { return converted<To>(value); });
  }
}

template <class To, class... From>
void read_one_of(const auto& file, Index offset, const NumberType& type, std::span<To> out) {
  const NumberType native{type.kind, type.bytes, false};
  ((native == NumberType::of<From>() ? read_as<From>(file, offset, type.big_endian, out) : void()),
   ...);
}

template <class To>
void read_any(const auto& file, Index offset, const NumberType& type, std::span<To> out) {
  read_one_of<To, float, double, std::int8_t, std::int16_t, std::int32_t, std::int64_t,
              std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(file, offset, type, out);
}

}  // namespace

void convert_numbers(std::span<const std::byte> bytes, const NumberType& type,
                     std::span<float> out) {
  read_any(InMemory{bytes}, 0, type, out);
}

void read_numbers(const InputFile& file, Index offset, const NumberType& type,
                  std::span<float> out) {
  read_any(file, offset, type, out);
}

void read_numbers(const InputFile& file, Index offset, const NumberType& type,
                  std::span<std::uint32_t> out) {
  read_any(file, offset, type, out);
}

Index first_bad_value(std::span<const float> values) {
  // As unsigned numbers, the bits of good values are the smallest, but for those of -0.
  std::uint32_t top = 0;
  for (const float value : values) top = std::max(top, std::bit_cast<std::uint32_t>(value));
  if (top <= std::bit_cast<std::uint32_t>(std::numeric_limits<float>::max())) return -1;
  const auto bad =
      std::ranges::find_if(values, [](float value) { return value < 0 || !std::isfinite(value); });
  return bad == values.end() ? -1 : bad - values.begin();
}

std::string describe_bad_value(float value) {
  if (std::isnan(value)) return "is NaN";
  return std::isinf(value) ? "is infinite, or too large for a float"
                           : fmt::format("is negative ({:g})", value);
}

}  // namespace recko::io
