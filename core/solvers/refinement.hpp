#pragma once

#include "core/parallel/communicator.hpp"
#include "core/solvers/row_products.hpp"
#include "core/solvers/scaling.hpp"

namespace recko {

struct Accuracy {
  std::vector<double> residuals;        ///< |b - A x| / |b|, in 2-norms.
  std::vector<double> backward_errors;  ///< Row by row; see Units.
};

/// A matrix with its units, to judge and improve solutions.
class Refiner {
 public:
  Refiner(Place place, const SparseMatrix& matrix)
      : matrix_(place, matrix), units_(place, matrix) {}

  const BlockMatrix& matrix() const { return matrix_; }
  const Units& units() const { return units_; }

  /// Leaves the residual in `r`.
  Accuracy measure(const Block& b, const Block& x, Block& r) const;

  struct Outcome {
    Index corrections;
    double backward_error;  ///< The worst; NaN if anything is not finite.
  };

  /// Solves, and adds corrections from the residual for as long as they help. The ranks agree on
  /// how many.
  Outcome solve(const Communicator& ranks, Inverse& factors, const Block& b, Block& x) const;

 private:
  BlockMatrix matrix_;
  Units units_;
};

/// A lower bound on the condition number of the equilibrated matrix, by inverse iteration.
double condition_estimate(Place place, const SparseMatrix& matrix, Inverse& factors);

/// Numbers of size about 1, which depend on the seed, the row and the vector alone.
Numbers random_vectors(std::uint64_t seed, Index rows, Index width, int parts);

}  // namespace recko
