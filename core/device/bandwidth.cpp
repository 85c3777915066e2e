#include "core/device/bandwidth.hpp"

#include <atomic>

#include "core/device/warp.hpp"

namespace recko {
namespace {

std::uint32_t read_on_gpu(std::span<const std::byte> bytes) {
  using Words = Packet<std::uint32_t, 4>;
  const auto* packets = reinterpret_cast<const Words*>(bytes.data());
  const Index words = std::ssize(bytes) / 4;
  // Each thread has four loads in flight, and neighbouring threads read neighbouring packets.
  return parallel_sum<std::uint32_t>(
      Place::device, "device::bandwidth::read", divide_up(words, 512) * 32,
      KOKKOS_LAMBDA(Index i, std::uint32_t& sum) {
        const Index first = i / 32 * 128 + i % 32;
        if (4 * (first + 97) <= words) {
          Packet<Words, 4> own;
          for (int k = 0; k < 4; ++k) own.at[k] = load_once(packets + first + Index{32} * k);
          for (const Words& p : own.at) sum += p.at[0] + p.at[1] + p.at[2] + p.at[3];
          return;
        }
        for (Index k = 0; k < 16; ++k) {
          const Index word = 4 * (first + 32 * (k / 4)) + k % 4;
          if (word < words) sum += reinterpret_cast<const std::uint32_t*>(packets)[word];
        }
      });
}

}  // namespace

std::uint32_t read_on_thread(std::span<const std::byte> bytes) {
  // Four streams at once keep more of the memory system busy than one does.
  const auto* words = reinterpret_cast<const std::uint32_t*>(bytes.data());
  const Index count = std::ssize(bytes) / 4;
  const Index quarter = count / 64 * 16;
  std::uint32_t sum = 0;
  for (Index i = 0; i < quarter; ++i) {
    sum += words[i] + words[i + quarter] + words[i + 2 * quarter] + words[i + 3 * quarter];
  }
  for (Index i = 4 * quarter; i < count; ++i) sum += words[i];
  return sum;
}

std::uint32_t read_in_parallel(Place place, std::span<const std::byte> bytes) {
  if (runs_on_gpu(place)) return read_on_gpu(bytes);
  std::atomic<std::uint32_t> sum = 0;
  for_each_range("device::bandwidth::read", std::ssize(bytes) / 4, [&](Index begin, Index end) {
    sum += read_on_thread(bytes.subspan(4 * begin, 4 * (end - begin)));
  });
  return sum;
}

}  // namespace recko
