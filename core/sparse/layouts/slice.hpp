#pragma once

// The GPU's format, for a matrix or its transpose.
//
// Inputs are cut into tiles, so that an index takes 16 bits and the tile's part of the input
// vector stays in cache. A *segment* is one output's blocks within a tile, cut again if it is long.
// A *slice* is the work of one warp: a few segments of like length, interleaved. The warp's 32
// threads form *units* of one thread for each cell of a block, and a segment has a power of two of
// them. Each segment leaves a partial sum in a *slot*, and slots are added in a fixed order.
// Slices resemble those of SELL-C-sigma (Kreutzer et al., SIAM J. Sci. Comput. 36, C401, 2014).
//
// A slice's data are its headers, then its values, both in bursts:
//   blocks of 8: a burst has 8 headers for each of 4 units. A header is (index << 16 | offset << 8
//                | mask), where the offset locates the block's packed values within the burst's.
//   whole blocks: a burst has 8 indices for each of 4 units, and 8 values for each thread.
//   blocks of 1: a burst has 4 indices, and 4 values, for each of 32 units.
// The last two are padded with the value 0.

#include <cstdint>
#include <span>

#include "core/sparse/layouts/slot_table.hpp"

namespace recko {

inline constexpr int warp_threads = 32;

RECKO_KERNEL_FUNCTION constexpr int units_in_warp(int block) { return warp_threads / block; }
RECKO_KERNEL_FUNCTION constexpr int steps_in_burst(int block) { return block == 8 ? 8 : 4; }

struct alignas(8) Slice {
  const std::byte* data;
  std::uint32_t base;  ///< The tile's first input.
  std::uint32_t slot;  ///< That of the first segment.
  std::uint16_t bursts;
  std::uint16_t lines;  ///< The data's length in lines of 128 bytes.
  bool packed;          ///< Whether blocks have masks, or are whole.
  std::uint8_t segments;
  std::uint8_t log2_units;  ///< For each segment.

  RECKO_KERNEL_FUNCTION Index header_bytes(int block) const {
    return Index{bursts} * units_in_warp(block) * steps_in_burst(block) * (packed ? 4 : 2);
  }
};

/// With 8 lanes the cache is too small for a tile, so a team copies it into shared memory, and
/// takes these slices of it.
struct alignas(8) TileTask {
  std::uint32_t first;
  std::uint32_t end;
};

/// Empty unless the device works so with this coding. The slices are in order of their tiles.
std::vector<TileTask> tile_tasks(const Coding& coding, std::span<const Slice> slices);

/// The blocks of the image in a tile.
Index tile_blocks(const Coding& coding);

/// Whether the device takes the transpose's segments, which must then have a warp each, as products
/// of small matrices.
bool takes_matrix_units(const Coding& coding);

/// partial[slot][lane] = segment . image, for slices of the matrix.
void multiply_slices(const Coding& coding, std::span<const Slice> slices,
                     std::span<const TileTask> tasks, std::span<const float> image,
                     std::span<float> partial);

/// partial[slot][cell][lane] = segment . weights, for slices of the transpose.
void multiply_transposed_slices(const Coding& coding, std::span<const Slice> slices,
                                std::span<const float> weights, std::span<float> partial);

/// image += segment * weights[row of its slot], atomically, for slices of the matrix.
void scatter_slices(const Coding& coding, std::span<const Slice> slices,
                    std::span<const std::uint32_t> slot_rows, std::span<const float> weights,
                    std::span<float> image);

}  // namespace recko
