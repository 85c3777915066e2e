#pragma once

#include <cstdint>
#include <span>

#include "core/device/runtime.hpp"

namespace recko {

/// Replaces each value by `start` plus the sum of those before it, modulo 2^32. On a GPU it returns
/// before the work is done.
void exclusive_scan(Place place, std::uint32_t start, std::span<std::uint32_t> values);

}  // namespace recko
