#pragma once

// For CUDA builds only: a histogram with too many bins for one block's shared memory. The first
// stage sorts each tile of keys by their high bits, the bucket, and keeps the low bits. The second
// counts one bucket's runs from many tiles in shared memory. A key moves 8 bytes in all, and the
// work space does not depend on how the keys are distributed.

#include <bit>
#include <cub/block/block_scan.cuh>

#include "core/device/array.hpp"
#include "core/device/block.hpp"
#include "core/device/warp.hpp"

namespace recko::gpu_buckets {

inline constexpr int tile_keys = 16384;  // A tuning choice.
inline constexpr int most_buckets = 1024;

using LowBits = Packet<std::uint16_t, 8>;

struct Tiles {
  int count;
  int buckets;
  unsigned bits;          ///< A bucket has 2^bits bins.
  LowBits* low;           ///< [tile][key / 8]
  std::uint16_t* starts;  ///< [tile][bucket], and the end of the last

  __device__ LowBits* low_of(int tile) const { return low + Index{tile} * (tile_keys / 8); }
  __device__ std::uint16_t* starts_of(int tile) const {
    return starts + Index{tile} * (buckets + 1);
  }
};

struct SortTile {
  static constexpr int threads = 512;
  static constexpr int resident = 2;
  using Scan = cub::BlockScan<unsigned, threads, cub::BLOCK_SCAN_WARP_SCANS>;

  struct Shared {
    LowBits sorted[tile_keys / 8];
    unsigned cursors[most_buckets];
    Scan::TempStorage scan;
  };

  const std::uint32_t* keys;
  Index size;
  std::uint32_t bins;
  Tiles tiles;

  __device__ void operator()(int tile, int thread, void* memory) const {
    Shared& shared = *static_cast<Shared*>(memory);
    const Index first = Index{tile} * tile_keys;
    const int present = size - first < tile_keys ? static_cast<int>(size - first) : tile_keys;
    std::uint32_t own[tile_keys / threads];
#pragma unroll
    for (int k = 0; k < tile_keys / threads; ++k) {
      const int at = k * threads + thread;
      own[k] = at < present ? load_once(keys + first + at) : bins;
    }
    unsigned* const pair = shared.cursors + 2 * thread;
    pair[0] = pair[1] = 0;
    __syncthreads();
#pragma unroll
    for (const std::uint32_t key : own) {
      if (key < bins) atomicAdd(shared.cursors + (key >> tiles.bits), 1U);
    }
    __syncthreads();

    unsigned starts[2] = {pair[0], pair[1]};
    unsigned total = 0;
    Scan(shared.scan).ExclusiveSum(starts, starts, total);
    for (int k = 0; k < 2; ++k) {
      pair[k] = starts[k];
      if (2 * thread + k < tiles.buckets) tiles.starts_of(tile)[2 * thread + k] = starts[k];
    }
    if (thread == 0) tiles.starts_of(tile)[tiles.buckets] = total;
    __syncthreads();

    auto* const sorted = reinterpret_cast<std::uint16_t*>(shared.sorted);
    const unsigned mask = (1U << tiles.bits) - 1;
#pragma unroll
    for (const std::uint32_t key : own) {
      if (key < bins) sorted[atomicAdd(shared.cursors + (key >> tiles.bits), 1U)] = key & mask;
    }
    __syncthreads();
    for (int at = thread; at < tile_keys / 8; at += threads)
      tiles.low_of(tile)[at] = shared.sorted[at];
  }
};

/// A block counts one bucket in one of `parts` parts of the tiles. Eight threads share a run.
struct CountBucket {
  static constexpr int threads = 1024;
  static constexpr int resident = 1;
  static constexpr int lanes = 8;

  Tiles tiles;
  int parts;
  std::uint32_t* counts;

  struct Run {
    int begin = 0;
    int end = 0;
  };

  static __device__ void count(const LowBits& low, int packet, Run run, unsigned* own) {
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      if (static_cast<unsigned>(8 * packet + k - run.begin) < run.end - run.begin)
        atomicAdd(own + low.at[k], 1U);
    }
  }

  __device__ void operator()(int block, int thread, void* memory) const {
    auto* const own = static_cast<unsigned*>(memory);
    const int bucket = block / parts;
    const int width = 1 << tiles.bits;
    const int stride = parts * (threads / lanes);
    const auto run_in = [&](int tile) {
      if (tile >= tiles.count) return Run{};
      return Run{tiles.starts_of(tile)[bucket], tiles.starts_of(tile)[bucket + 1]};
    };
    int tile = thread / lanes * parts + block % parts;
    Run next = run_in(tile);
    for (int j = thread; j < width; j += threads) own[j] = 0;
    __syncthreads();
    for (; tile < tiles.count; tile += stride) {
      const Run run = next;
      next = run_in(tile + stride);
      const LowBits* low = tiles.low_of(tile);
      for (int at = run.begin / 8 + thread % lanes; 8 * at < run.end; at += 2 * lanes) {
        const bool two = 8 * (at + lanes) < run.end;
        const LowBits a = load_once(low + at);
        const LowBits b = two ? load_once(low + at + lanes) : LowBits{};
        count(a, at, run, own);
        if (two) count(b, at + lanes, run, own);
      }
    }
    __syncthreads();
    for (int j = thread; j < width; j += threads) {
      if (own[j] > 0) atomicAdd(counts + Index{bucket} * width + j, own[j]);
    }
  }
};

/// The low bits of a key index the counters that fit into shared memory.
inline int most_bits() {
  return std::min<int>(15, std::bit_width(static_cast<std::size_t>(most_shared_bytes()) / 4) - 1);
}

inline Index most_bins() { return Index{most_buckets} << most_bits(); }

/// `work` grows as needed.
inline void add(std::span<const std::uint32_t> keys, std::span<std::uint32_t> counts,
                Array<std::uint16_t>& work) {
  // Fewer buckets make threads queue at their cursors, and more make the runs short.
  const int bits =
      std::clamp<int>(static_cast<int>(std::bit_width(counts.size() - 1)) - 8, 0, most_bits());
  const auto buckets = static_cast<int>(divide_up(std::ssize(counts), Index{1} << bits));
  const Index count = divide_up(std::ssize(keys), tile_keys);
  work.make_room(Memory::device, "device::histogram::tiles", count * (tile_keys + buckets + 1));
  const Tiles tiles{static_cast<int>(count), buckets, static_cast<unsigned>(bits),
                    reinterpret_cast<LowBits*>(work.data()), work.data() + count * tile_keys};
  for_each_block(
      "device::histogram::sort_tiles", count, sizeof(SortTile::Shared),
      SortTile{keys.data(), std::ssize(keys), static_cast<std::uint32_t>(counts.size()), tiles});
  // Buckets differ in their loads, so there are several blocks for each multiprocessor.
  const auto parts = static_cast<int>(std::clamp<Index>(count / 512, 1, divide_up(512, buckets)));
  for_each_block("device::histogram::count_buckets", Index{buckets} * parts, Index{4} << bits,
                 CountBucket{tiles, parts, counts.data()});
}

}  // namespace recko::gpu_buckets
