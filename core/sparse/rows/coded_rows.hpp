#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/device/array.hpp"
#include "core/sparse/rows/column_space.hpp"
#include "core/sparse/rows/row_sorter.hpp"
#include "core/sparse/rows/values.hpp"

namespace recko {

/// The entries of a row that share a twist: all of them, unless the image is folded. The headers
/// are sorted, and the values follow them. With blocks of 8 a header is (block << 8 | mask), and
/// a value follows for each bit of the mask; with blocks of 1 it is a cell.
struct Part {
  const std::uint32_t* headers;
  std::uint32_t blocks;
  std::uint32_t entries;
  int twist;

  const void* values() const { return headers + blocks; }
};

/// Headers have 24 bits for a block's number.
inline constexpr Index max_blocked_cells = Index{8} << 24;

/// A row as layouts hold it: the matrix's row `id` is `scale` times the stored values.
struct HeldRow {
  Index id;
  double scale;
};

/// The voxel coordinates of both ends of a row.
using RowEnds = std::array<float, 6>;

/// Coded rows, whose entries lie in an Arena.
struct CodedRows {
  std::vector<HeldRow> rows;
  std::vector<std::uint32_t> first_part{0};
  std::vector<Part> parts;
  std::vector<RowEnds> ends;  ///< Only for a layout that asks for them.

  std::span<const Part> parts_of(Index row) const {
    return {parts.data() + first_part[row], parts.data() + first_part[row + 1]};
  }

  void add(const HeldRow& row, std::span<const Part> its_parts) {
    rows.push_back(row);
    parts.insert(parts.end(), its_parts.begin(), its_parts.end());
    first_part.push_back(static_cast<std::uint32_t>(parts.size()));
  }
};

/// Memory that grows without moving. One thread fills it, and so owns its pages.
class Arena {
 public:
  /// Room for `bytes`, and for a vector load at their end. It stays free until commit().
  std::byte* reserve(Index bytes);
  void commit(Index bytes) { used_[current_] += round_up(bytes, 4); }

  /// Forgets the contents, and keeps the memory for reuse.
  void reset();

  /// The stretches that hold data.
  std::vector<std::span<const std::byte>> contents() const;

 private:
  std::vector<Array<std::byte>> slabs_;
  std::vector<Index> used_;
  Index current_ = 0;
};

/// Turns a source's rows into coded ones. Each thread has its own.
class RowCoder {
 public:
  RowCoder(const ColumnSpace& space, const Coding& coding);

  /// Codes a row into the arena's free room. It has no parts if all its values are 0.
  void code(const RowEntries& row, Arena& arena);

  std::span<const Part> parts() const { return parts_; }
  double scale() const { return scale_; }
  Index bytes() const { return bytes_; }
  Index entries() const { return entries_; }

 private:
  Part code_part(Index begin, Index end, std::byte* out);
  std::span<const float> fill_blocks(Part& part, std::uint32_t* headers, const float* packed);

  Coding coding_;
  std::uint32_t blocks_per_twist_;
  RowSorter sorter_;
  std::vector<Part> parts_;
  double scale_ = 1;
  Index bytes_ = 0;
  Index entries_ = 0;
  std::vector<float> filled_;
};

}  // namespace recko
