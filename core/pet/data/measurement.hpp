#pragma once

#include <vector>

#include "core/pet/scanner/lines.hpp"
#include "core/sparse/rows/row_source.hpp"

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

/// For data in which each frame has rows of its own, such as events.
struct RowGroups {
  int subsets = 1;
  std::vector<Index> starts;  ///< [frame * subsets + subset], and the total at the end.

  /// [frame]: the additive terms of all bins, listed or not. Empty if all bins are listed.
  std::vector<double> backgrounds{};

  Index frames() const { return (std::ssize(starts) - 1) / subsets; }

  /// The first row of some subsets of a frame, by default of all, and the end of their rows.
  std::array<Index, 2> rows_of(Index frame, int first = 0, int count = 0) const {
    return {starts[frame * subsets + first],
            starts[frame * subsets + first + (count > 0 ? count : subsets)]};
  }
};

/// The mean of the counts is scale * multiplicative * (A x) + additive.
struct Measurement {
  RowValues counts;
  RowValues multiplicative;
  RowValues additive;
  std::vector<double> scales{};  ///< [frame]: duration, decay and calibration. Empty for 1.
  std::optional<RowGroups> groups{};

  /// A^T multiplicative over all bins, as plain images that the frames take in turn. If it is given
  /// it is not computed, and each subset takes a share of it.
  std::vector<float> sensitivity{};

  Index frames() const { return groups ? groups->frames() : counts.frames; }
  /// The first of a frame's rows, and their end, out of all `rows`.
  std::array<Index, 2> rows_of(Index frame, Index rows) const {
    return groups ? groups->rows_of(frame) : std::array{Index{0}, rows};
  }
  double scale(Index frame) const { return scales.empty() ? 1 : scales[frame]; }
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
