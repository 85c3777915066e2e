#pragma once

// How kernels read a slice.

#include "core/device/warp.hpp"
#include "core/sparse/layouts/slice.hpp"

namespace recko {

/// A warp asks for all of it at once, so that no burst waits for memory twice.
KOKKOS_INLINE_FUNCTION void fetch_slice(const Slice& slice, int thread) {
  for (int line = thread; line < slice.lines; line += 32)
    prefetch_line(slice.data + Index{128} * line);
}

/// Calls visit(index, value) for a thread's entries in a slice of blocks of 8, and with the value
/// 0 where a block lacks the thread's cell. A burst's loads are all issued before the first use.
template <class Value, class Visit>
KOKKOS_INLINE_FUNCTION void for_each_packed_entry(const Slice& slice, int unit, int cell,
                                                  Visit visit) {
  using Headers = Packet<std::uint32_t, 8>;
  const auto* words = reinterpret_cast<const std::uint32_t*>(slice.data);
  const auto* values = reinterpret_cast<const Value*>(words + 32 * Index{slice.bursts});
  const unsigned bit = 1U << cell;
  for (int burst = 0; burst < slice.bursts; ++burst, words += 32) {
    const Headers headers = load_once(reinterpret_cast<const Headers*>(words) + unit);
    const std::uint32_t last = load_once(words + 31);
    Packet<Value, 8> own{};
    for (int step = 0; step < 8; ++step) {
      const std::uint32_t header = headers.at[step];
      const unsigned offset = ((header >> 8U) & 0xffU) + count_bits(header & (bit - 1));
      if ((header & bit) != 0) own.at[step] = load_once(values + offset);
    }
    for (int step = 0; step < 8; ++step) visit(headers.at[step] >> 16U, to_float(own.at[step]));
    values += ((last >> 8U) & 0xffU) + count_bits(last & 0xffU);
  }
}

}  // namespace recko
