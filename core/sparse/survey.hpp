#pragma once

#include <vector>

#include "core/sparse/projector.hpp"

namespace recko {

enum class LayoutKind { fused, tiled, sliced, sliced_without_transpose, plain, matrix_free };

constexpr bool is_for_host(LayoutKind kind) {
  return kind == LayoutKind::fused || kind == LayoutKind::tiled;
}

/// A few hundred rows that stand for a matrix, from which its layout is chosen and its size is
/// foretold. Every rank draws the same sample, and so makes the same choice.
class Survey {
 public:
  /// Samples `rows`, which are not expected to be empty, in proportion to their length.
  Survey(const RowSource& source, std::span<const Index> rows);

  /// Real entries for each expected one.
  double entries_per_expected() const;

  struct Bricks {
    Shape brick;
    double entries_per_block;
  };

  /// The shape of brick that gathers the rows' entries into the fewest blocks.
  Bricks best_bricks(const Shape& image) const;

  /// Counts for each expected entry, once coded.
  struct Rates {
    double blocks = 0;
    double entries = 0;
    double values = 0;  ///< The entries, and the zeros that fill blocks.
    double segments = 0;
  };
  Rates rates(const ColumnSpace& space, const Coding& coding) const;

 private:
  RowBuffer sample_;
  std::vector<double> weights_;  // They turn a count in each row into one for each expected entry.
};

/// Blocks of 8 cost about as much as this many single entries, in bytes and in instructions.
inline constexpr double entries_that_pay_for_a_block = 2.25;

/// Whether entries have so few neighbours, in so large an image, that a CPU should tile them.
inline bool is_scattered(double entries_per_block, const LayoutShape& shape) {
  return entries_per_block < 1.2 && shape.image_size() > 250000;
}

/// The bytes that a layout will hold for `rows` rows of `expected` entries in all.
double layout_bytes(LayoutKind kind, const LayoutShape& shape, const Survey::Rates& rates,
                    double rows, double expected);

/// The bytes of coded rows for each expected entry.
double coded_bytes(const Coding& coding, const Survey::Rates& rates);

/// For every kind but matrix_free, which is no Layout.
std::unique_ptr<Layout> make_layout(LayoutKind kind, const LayoutShape& shape, Place place);

}  // namespace recko
