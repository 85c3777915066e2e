#pragma once

#include "core/solvers/block.hpp"
#include "core/solvers/scaling.hpp"

namespace recko {

/// The weight of row i of vector v is the largest of rows[i][k] vectors[v][k] over the three units
/// k of a matrix's Units, which must outlive it.
struct RowWeights {
  const double* rows;
  Array<double> vectors;
};

/// Sums are taken in a fixed order, so they repeat exactly.
class BlockAlgebra {
 public:
  BlockAlgebra(Place place, Index width);

  /// a^H b, or a^T b without `conjugate`.
  PerVector dot(const Block& a, const Block& b, bool conjugate) const;

  std::vector<double> norms(const Block& a) const;

  /// y <- alpha x + beta y
  void combine(const PerVector& alpha, const Block& x, const PerVector& beta, Block& y) const;

  /// W, whose entries are one over the size that the terms of a row of A x can have.
  RowWeights weights(const Units& units, const Block& x) const;

  /// (W a)^H W b, or a^H W b without `weigh_both`.
  PerVector dot(const Block& a, const Block& b, const RowWeights& weights, bool weigh_both) const;

  /// The largest entry of W r. For the residual of the weights' x, this is the backward error.
  std::vector<double> largest(const Block& r, const RowWeights& weights) const;

  /// x <- x + alpha p and r <- r - alpha q. Returns the norms of r.
  std::vector<double> advance(const PerVector& alpha, const Block& p, const Block& q, Block& x,
                              Block& r) const;

  /// The same number for every vector.
  PerVector all(Complex value) const { return PerVector(width_, value); }

 private:
  Index width_;
  mutable Array<double> alpha_;
  mutable Array<double> beta_;
  Array<double> sums_;
};

/// The doubles that sweep() needs for its partial sums.
Index sweep_scratch_size(Place place, Index width);

inline std::vector<double> roots_of(const PerVector& squares) {
  std::vector<double> roots;
  for (const Complex square : squares) roots.push_back(std::sqrt(square.real()));
  return roots;
}

}  // namespace recko
