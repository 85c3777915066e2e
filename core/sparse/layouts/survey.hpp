#pragma once

#include <vector>

#include "core/sparse/rows/projector.hpp"

namespace recko {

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

}  // namespace recko
