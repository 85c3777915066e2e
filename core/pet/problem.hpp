#pragma once

#include <vector>

#include "core/pet/lines.hpp"
#include "core/sparse/row_source.hpp"

namespace recko::pet {

/// A value for each row: as [frame][row], as one frame for all, or not given.
struct RowValues {
  std::vector<float> values;
  Index frames = 0;

  bool given() const { return frames > 0; }

  float at(Index frame, Index row, float otherwise) const {
    if (frames <= 1) return frames == 0 ? otherwise : values[row];
    return values[frame * (std::ssize(values) / frames) + row];
  }
};

/// The mean of the counts is multiplicative * (A x) + additive.
struct Measurement {
  RowValues counts;
  RowValues multiplicative;
  RowValues additive;

  Index frames() const { return counts.frames; }
  float factor(Index frame, Index row) const { return multiplicative.at(frame, row, 1); }
  float background(Index frame, Index row) const { return additive.at(frame, row, 0); }
};

/// A system matrix, and what its rows and columns mean.
struct Projection {
  const RowSource& matrix;
  const Lines* lines;  ///< Null if the geometry is unknown.
  Grid grid;
  bool use_mirrors;  ///< Whether the matrix has the mirrors that its lines and grid share.
};

}  // namespace recko::pet
