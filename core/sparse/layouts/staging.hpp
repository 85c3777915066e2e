#pragma once

#include <array>
#include <functional>

#include "core/base/timing.hpp"
#include "core/device/array.hpp"

namespace recko {

/// Sends data to the device as they are written. The host's threads fill one pinned buffer while
/// the other is being copied.
class Staging {
 public:
  /// Item i is the bytes from first_byte[i] to the next, which any thread's write(i, bytes) fills.
  Array<std::byte> send(std::span<const Index> first_byte, PhaseTimes& times,
                        const std::function<void(Index, std::span<std::byte>)>& write);

 private:
  std::array<Array<std::byte>, 2> buffers_;
  int turn_ = 0;
};

}  // namespace recko
