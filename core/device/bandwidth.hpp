#pragma once

#include <cstdint>
#include <span>

#include "core/device/runtime.hpp"

namespace recko {

/// Reads memory as fast as it can be read. Both return the sum of its 32-bit words, modulo 2^32.
std::uint32_t read_on_thread(std::span<const std::byte> bytes);
std::uint32_t read_in_parallel(Place place, std::span<const std::byte> bytes);

}  // namespace recko
