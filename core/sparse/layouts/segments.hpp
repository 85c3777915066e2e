#pragma once

#include <vector>

#include "core/base/large_vector.hpp"
#include "core/sparse/rows/coded_rows.hpp"

namespace recko {

/// A segment (see slice.hpp) on the host, as a stretch of coded headers and values.
struct Segment {
  const std::uint32_t* headers;
  const std::byte* values;
  std::uint32_t blocks;
  std::uint32_t entries;
  std::uint32_t base;    ///< The tile's first input.
  std::uint32_t origin;  ///< What the headers call that input.
  std::uint32_t output;  ///< With its twist.
};

using Segments = LargeVector<Segment>;

/// The most blocks in a segment. Longer work is cut, so that no warp keeps the others waiting.
Index longest_segment(const Coding& coding);

/// The segments of a piece whose first row is `first_row` of its subset.
Segments row_segments(const Coding& coding, const std::vector<CodedRows>& piece, Index first_row);

/// Transposes pieces by a counting sort of their blocks, on all host threads.
class Transposer {
 public:
  Transposer(const Coding& coding, Index cells) : coding_(coding), outputs_(cells / coding.block) {}

  /// The segments of the transpose, valid until the next call. The piece has at most 65,536 parts,
  /// the first of which is `first_part` of its subset.
  Segments segments(const std::vector<CodedRows>& piece, Index first_part);

 private:
  struct Cursor {
    std::uint32_t header;
    std::uint32_t value;
    std::uint32_t value_end;
  };

  template <class C>
  void sort(const std::vector<CodedRows>& piece, int workers);
  void turn_counts_into_places(int workers);

  Coding coding_;
  Index outputs_;
  std::vector<std::vector<Cursor>> cursors_;  // [worker][output]
  std::vector<Cursor> starts_;                // [output], and the totals at the end
  Array<std::uint32_t> headers_;
  Array<std::byte> values_;
};

}  // namespace recko
