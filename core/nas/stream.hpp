#pragma once

#include <cstdint>

#include "core/base/types.hpp"

namespace recko::nas {

inline constexpr std::uint64_t official_seed = 314159265;

/// The benchmarks' random numbers: x_k = 5^13 x_(k-1) mod 2^46, and u_k = x_k / 2^46.
class Stream {
 public:
  static constexpr int bits = 46;

  /// Starts after `skipped` draws, in a time that grows with their logarithm.
  RECKO_KERNEL_FUNCTION Stream(std::uint64_t seed, Index skipped) : state_(seed) {
    for (std::uint64_t power = factor; skipped > 0; skipped /= 2, power *= power) {
      if (skipped % 2 == 1) state_ *= power;
    }
  }

  /// The next x_k.
  RECKO_KERNEL_FUNCTION std::uint64_t next() {
    state_ *= factor;
    return state_ % (std::uint64_t{1} << bits);
  }

 private:
  static constexpr std::uint64_t factor = 1220703125;  // 5^13
  std::uint64_t state_;                                // Its bits above the 46 never affect those.
};

}  // namespace recko::nas
