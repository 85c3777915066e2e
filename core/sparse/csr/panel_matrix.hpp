#pragma once

#include "core/sparse/csr/csr.hpp"

namespace recko {

/// A layout for products of one vector, in double precision, with a matrix whose long rows are
/// scattered over some ten or hundred thousand columns.
///
/// The columns are cut into panels, whose part of x fits into the shared memory of a GPU's
/// multiprocessor or a core's cache, and whose indices need 16 bits. A tile is some rows of a
/// panel, for one multiprocessor or thread. Its rows are sorted by length into slices of 32, which
/// are stored a step at a time: two entries of each row. An entry takes 10 bytes, and each panel
/// adds a partial sum for each row.
class PanelMatrix final : public ProductOf<double> {
 public:
  static constexpr int slice_rows = 32;
  static constexpr int step_entries = 2 * slice_rows;

  struct Shape {
    Index most_columns;  ///< Of a panel; up to 65,536.
    int workers;         ///< Multiprocessors or threads.
  };

  struct Tile {
    std::int32_t first_column;
    std::int32_t columns;
    std::int32_t first_slice;
    std::int32_t slices;
    Index first_sum;  ///< Where its panel's partial sums start.
  };

  /// What the kernels read.
  struct Storage {
    Index panels = 0;
    Index panel_columns = 0;
    Array<Tile> tiles;             ///< [panel][tile]
    Array<Index> steps;            ///< Where each slice starts, and the last ends.
    Array<std::int32_t> rows;      ///< [slice][32], with -1 for none
    Array<std::uint16_t> indices;  ///< [step][32][2], from the panel's first column
    Array<double> values;          ///< Likewise. Short rows end in zeros.
  };

  static Shape best_shape(Place place);

  /// `matrix` is on the host, and each row's columns rise.
  PanelMatrix(Place place, const CsrOf<double>& matrix, const Shape& shape);

  void apply(std::span<const double> x, double beta, std::span<double> y) override;

  Index bytes_held() const;

 private:
  Place place_;
  Storage storage_;
  Array<double> sums_;  // [panel][row]
};

}  // namespace recko
