#pragma once

#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "core/device/array.hpp"
#include "core/sparse/rows/row_source.hpp"

namespace recko {

/// Renumbers a row's columns, sorts them and adds up duplicates. The result is a list of blocks of
/// 8 positions, each with a mask of those present.
class RowSorter {
 public:
  /// `positions` maps a column to a position below `size`.
  RowSorter(std::span<const std::uint32_t> positions, Index size);

  void sort(const RowEntries& row);

  std::span<const std::uint32_t> blocks() const { return {blocks_.data(), block_count_}; }
  std::span<const std::uint8_t> masks() const { return {masks_.data(), block_count_}; }
  std::span<const float> values() const { return {values_.data(), value_count_}; }

  /// Writes the position of each value, less `offset`, for blocks [begin, end). Returns the end.
  std::uint32_t* write_positions(Index begin, Index end, std::uint32_t offset,
                                 std::uint32_t* out) const;

 private:
  static constexpr unsigned stretch = 64;

  void scatter(const RowEntries& row);
  void find_blocks();
  void gather();
  void sort_short(const RowEntries& row);

  std::span<const std::uint32_t> positions_;
  // These three are all zero between rows.
  Array<float> dense_;
  std::vector<std::uint8_t> present_;  // The mask of each block.
  std::vector<std::uint8_t> used_;     // A mark for each stretch of blocks.
  std::vector<std::uint64_t> pairs_;

  std::vector<std::uint32_t> blocks_;
  std::vector<std::uint8_t> masks_;
  std::vector<float> values_;
  std::size_t block_count_ = 0;
  std::size_t value_count_ = 0;
};

}  // namespace recko
