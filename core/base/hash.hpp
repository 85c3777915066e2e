#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>

namespace recko {

/// The finaliser of SplitMix64: a bijection in which every input bit affects every output bit.
/// Its shifts and factors, and the step 2^64 / golden ratio below, are those of Vigna's
/// splitmix64.c, after Steele, Lea and Flood (ACM SIGPLAN Notices 49(10), 453, 2014).
constexpr std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

/// Detects changed data; it is not cryptographic. Files hold its values, so it must not change.
class Hash {
 public:
  Hash& add_bytes(std::span<const std::byte> bytes) {
    mix(bytes.size());
    for (std::size_t at = 0; at < bytes.size(); at += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, &bytes[at], std::min<std::size_t>(8, bytes.size() - at));
      mix(word);
    }
    return *this;
  }

  /// Adds a number, or a contiguous range of them.
  template <class T>
  Hash& add(const T& value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return add_bytes(std::as_bytes(std::span(&value, 1)));
    } else {
      return add_bytes(std::as_bytes(std::span(value.data(), value.size())));
    }
  }

  std::uint64_t value() const { return state_; }

 private:
  void mix(std::uint64_t word) { state_ = scramble(state_ + 0x9e3779b97f4a7c15U + word); }
  std::uint64_t state_ = 0;
};

}  // namespace recko
