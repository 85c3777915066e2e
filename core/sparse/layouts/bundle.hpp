#pragma once

// The GPU's format for long rows that overlap, with one lane and exact values. It needs no
// transpose, and is read once for both products.
//
// A *bundle* is some rows whose blocks together fit into a team's shared memory twice: as the
// image, and as the sums of the back product. The team takes one row after the other. It keeps the
// row in registers between its two products, and no two threads add to one cell, so the bits
// repeat. At the end each block's sums go to a *slot*, as in slice.hpp.
//
// A row's data are its headers, then its values. Headers come in *groups* of 4 for each of a warp's
// 4 units. A header is (offset << 19 | block << 8 | mask), where the offset locates the block's
// values, and the block is counted within the bundle.

#include <cstdint>
#include <span>

#include "core/sparse/rows/projector.hpp"

namespace recko {

/// Two teams of this size fit on a multiprocessor of an H100. Padding takes the last block.
inline constexpr int bundle_blocks = 1792;
inline constexpr int blocks_in_group = 16;
inline constexpr int most_groups_in_row = 80;
inline constexpr int most_entries_in_row = 8191;

struct alignas(16) BundledRow {
  const std::uint32_t* data;
  std::uint32_t number;  ///< Within its subset.
  std::uint16_t groups;
  std::uint16_t lines;  ///< The data's length in lines of 128 bytes.
};

struct alignas(16) Bundle {
  std::uint32_t first_row;
  std::uint32_t rows;
  std::uint32_t first_slot;
  std::uint32_t slots;
};

struct Bundles {
  std::span<const Bundle> bundles;
  const BundledRow* rows;
  const std::uint32_t* blocks;  ///< [slot]: its block of the image.
};

/// With an image, it leaves each row's product in `row_values`. With `partial`, it fills that, as
/// [slot][cell], with the back product: of the ratios if there is an image, and else of
/// `row_values`.
struct BundleWork {
  const float* image;
  float* row_values;
  float* partial;
  RowRatios ratios{};
};
void multiply_bundles(const Bundles& bundles, const BundleWork& work);

/// Leaves the terms of the likelihood, from the products that the rows have in `row_values`.
void note_means(std::span<const BundledRow> rows, const RowRatios& ratios, const float* row_values);

/// False on a GPU with too little shared memory.
bool device_takes_bundles();

}  // namespace recko
