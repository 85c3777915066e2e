#pragma once

#include "core/solvers/sparse_matrix.hpp"
#include "io/matrices/market_parser.hpp"

namespace recko::io {

struct MatrixHeader {
  Index rows;
  Index columns;
  Index entries;  ///< Those that are stored.
  bool complex = false;
  Symmetry symmetry = Symmetry::general;

  /// What it takes to read them.
  double bytes() const;

  /// Whether it has no more empty rows or columns than a real matrix might.
  bool plausible() const;
};

/// Checks what a file stores, and makes the whole matrix of it.
class MatrixBuilder {
 public:
  /// Fails if the sizes are impossible, or too large for memory.
  MatrixBuilder(std::string name, const MatrixHeader& header);

  void add(Index row, Index column, Complex value);

  /// Compressed rows or columns, whose offsets and indices count from `base`.
  void add_compressed(bool by_column, Index base, std::span<const Index> starts,
                      std::span<const Index> indices, const Numbers& values);

  SparseMatrix finish();

 private:
  std::string name_;
  MatrixHeader header_;
  Triplets triplets_;
};

}  // namespace recko::io
