#pragma once

#include "core/device/array.hpp"
#include "core/nas/is_kernels.hpp"

namespace recko::nas {

/// Only in CUDA builds: the radix sort that IS is timed against. It sorts by the low `bits` alone,
/// and returns before the work is done. `work` grows as needed.
void cub_sort(ConstKeys keys, int bits, Keys sorted, Array<std::byte>& work);

}  // namespace recko::nas
