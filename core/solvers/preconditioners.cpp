#include "core/solvers/preconditioners.hpp"

#include <algorithm>
#include <functional>

#include "core/base/error.hpp"
#include "core/solvers/scaling.hpp"
#include "core/solvers/triangular.hpp"

namespace recko {
namespace {

/// The identity, unless rows or columns differ so much in scale that rounding in the large ones
/// would swamp the rest. Then it brings them to one scale.
class NoPreconditioner final : public Inverse {
 public:
  NoPreconditioner(Place place, const SparseMatrix& matrix) {
    const Scaling scaling = equilibrate(matrix);
    Numbers scales(matrix.parts(), 0);
    std::vector<double> sizes(matrix.rows());
    std::ranges::transform(scaling.rows, scaling.columns, sizes.begin(), std::multiplies());
    if (std::ranges::max(sizes) < 1e6 * std::ranges::min(sizes)) return;
    // Equilibration is not unique, so the diagonal is the better guide where there is one.
    for (Index i = 0; i < matrix.rows(); ++i)
      scales.push(matrix.at(i, i) == 0.0 ? sizes[i] : 1 / std::abs(matrix.at(i, i)));
    scales_.emplace(place, diagonal_matrix(scales));
  }

  void apply(const Block& b, Block& x) override { scales_ ? scales_->multiply(b, x) : x.assign(b); }

 private:
  std::optional<BlockMatrix> scales_;
};

Complex inverse_pivot(Complex pivot, const char* preconditioner, Index row) {
  const Complex inverse = 1.0 / pivot;
  if (!std::isfinite(std::abs(inverse))) {
    fail(Status::numerical,
         "the {} preconditioner meets a zero on the diagonal in row {}; use a direct method, or "
         "solver.preconditioner = \"none\"",
         preconditioner, row + 1);
  }
  return inverse;
}

class DiagonalPreconditioner : public Inverse {
 public:
  DiagonalPreconditioner(Place place, const SparseMatrix& matrix) {
    Numbers inverse(matrix.parts(), 0);
    for (Index i = 0; i < matrix.rows(); ++i)
      inverse.push(inverse_pivot(matrix.at(i, i), "diagonal", i));
    inverse_ = {place, diagonal_matrix(inverse)};
  }

  void apply(const Block& b, Block& x) override { inverse_.multiply(b, x); }

 private:
  BlockMatrix inverse_;
};

class GradientPreconditioner final : public DiagonalPreconditioner {
 public:
  GradientPreconditioner(Place place, const SparseMatrix& matrix, SparseMatrix gradient)
      : DiagonalPreconditioner(place, matrix) {
    if (matrix.parts() == 2) gradient.values.make_complex();
    SparseMatrix by_node = transposed(gradient);
    std::vector<Complex> inverse(by_node.rows());
    for_each_range("solvers::gradient::diagonal", by_node.rows(), [&](Index first, Index end) {
      for (Index node = first; node < end; ++node) {
        Complex sum = 0;
        for (Index e = by_node.starts[node]; e < by_node.starts[node + 1]; ++e) {
          for (Index f = by_node.starts[node]; f < by_node.starts[node + 1]; ++f) {
            sum += by_node.values[e] * by_node.values[f] *
                   matrix.at(by_node.indices[e], by_node.indices[f]);
          }
        }
        inverse[node] = sum == 0.0 ? 0 : 1.0 / sum;
      }
    });
    to_nodes_ = {place, scaled(std::move(by_node), inverse, {})};
    to_edges_ = {place, gradient};
  }

  void apply(const Block& b, Block& x) override {
    if (nodal_.width() != b.width()) nodal_ = {b.place(), to_nodes_.rows(), b.width(), b.parts()};
    DiagonalPreconditioner::apply(b, x);
    to_nodes_.multiply(b, nodal_);
    to_edges_.multiply_add(nodal_, x);
  }

 private:
  BlockMatrix to_nodes_;
  BlockMatrix to_edges_;
  Block nodal_;
};

/// Gaussian elimination that keeps only the places that the matrix has.
Factors incomplete_factors(SparseMatrix a) {
  const Index n = a.rows();
  Numbers ones(a.parts(), 0);
  std::vector<Complex> inverse(n);
  std::vector<Index> place_of(n, -1);
  for (Index i = 0; i < n; ++i) {
    for (Index e = a.starts[i]; e < a.starts[i + 1]; ++e) place_of[a.indices[e]] = e;
    for (Index e = a.starts[i]; e < a.starts[i + 1] && a.indices[e] < i; ++e) {
      const Index k = a.indices[e];
      const Complex factor = a.values[e] * inverse[k];
      a.values.set(e, factor);
      for (Index f = a.find(k, k) + 1; f < a.starts[k + 1]; ++f) {
        const Index own = place_of[a.indices[f]];
        if (own >= a.starts[i]) a.values.set(own, a.values[own] - factor * a.values[f]);
      }
    }
    inverse[i] = inverse_pivot(a.at(i, i), "incomplete", i);
    ones.push(1);
  }
  Factors factors{diagonal_matrix(ones), {n, a.parts()}, {n, a.parts()}, diagonal_matrix(ones)};
  for (Index i = 0; i < n; ++i) {
    for (Index e = a.starts[i]; e < a.starts[i + 1]; ++e)
      (a.indices[e] < i ? factors.lower : factors.upper).add(a.indices[e], a.values[e]);
    factors.lower.add(i, 1);
    factors.lower.end_row();
    factors.upper.end_row();
  }
  return factors;
}

}  // namespace

std::unique_ptr<Inverse> make_preconditioner(Preconditioner kind, Place place,
                                             const SparseMatrix& matrix,
                                             const SparseMatrix& gradient) {
  switch (kind) {
    case Preconditioner::diagonal:
      return std::make_unique<DiagonalPreconditioner>(place, matrix);
    case Preconditioner::incomplete:
      return std::make_unique<TriangularSolver>(place, incomplete_factors(matrix));
    case Preconditioner::gradient:
      return std::make_unique<GradientPreconditioner>(place, matrix, gradient);
    default:
      return std::make_unique<NoPreconditioner>(place, matrix);
  }
}

}  // namespace recko
