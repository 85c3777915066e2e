#include "core/solvers/refinement.hpp"

#include <algorithm>
#include <numeric>

#include "core/device/random.hpp"
#include "core/solvers/block_kernels.hpp"

namespace recko {

Accuracy Refiner::measure(const Block& b, const Block& x, Block& r) const {
  const BlockAlgebra algebra(b.place(), b.width());
  matrix_.multiply(x, r);
  algebra.combine(algebra.all(1), b, algebra.all(-1), r);
  const auto of_b = algebra.norms(b);
  Accuracy accuracy{algebra.norms(r), algebra.largest(r, algebra.weights(units_, x))};
  for (Index v = 0; v < b.width(); ++v) {
    if (accuracy.residuals[v] != 0) accuracy.residuals[v] /= of_b[v];
  }
  return accuracy;
}

Refiner::Outcome Refiner::solve(const Communicator& ranks, Inverse& factors, const Block& b,
                                Block& x) const {
  const BlockAlgebra algebra(b.place(), b.width());
  Block r = b.zeros_like();
  Block correction = b.zeros_like();
  factors.apply(b, x);
  for (Outcome outcome{0, HUGE_VAL};; ++outcome.corrections) {
    double worst = 0;
    for (const double error : measure(b, x, r).backward_errors)
      worst = error > worst || std::isnan(error) ? error : worst;
    worst = ranks.gather(worst)[0];
    const bool helps = worst < 0.7 * std::exchange(outcome.backward_error, worst);
    if (!helps || worst < 2 * std::numeric_limits<double>::epsilon()) return outcome;
    factors.apply(r, correction);
    algebra.combine(algebra.all(1), correction, algebra.all(1), x);
  }
}

double condition_estimate(Place place, const SparseMatrix& matrix, Inverse& factors) {
  const Index n = matrix.rows();
  const Scaling scaling = equilibrate(matrix);
  const auto size_of = [&](const Numbers& v) {
    return std::sqrt(std::inner_product(v.data.begin(), v.data.end(), v.data.begin(), 0.0));
  };
  Numbers v = random_vectors(1, n, 1, matrix.parts());
  Block x(place, n, 1, matrix.parts());
  double largest = 0;
  for (int step = 0; step < 2; ++step) {
    const double size = size_of(v);
    for (Index i = 0; i < n; ++i) v.set(i, v[i] / size / scaling.rows[i]);
    factors.apply({place, n, 1, v}, x);
    v = x.to_host();
    for (Index i = 0; i < n; ++i) v.set(i, v[i] / scaling.columns[i]);
    largest = std::isnan(size_of(v)) ? HUGE_VAL : std::max(largest, size_of(v));
  }
  return largest;
}

Numbers random_vectors(std::uint64_t seed, Index rows, Index width, int parts) {
  Numbers values(parts, rows * width);
  for (Index row = 0; row < rows; ++row) {
    Random random(seed, row);
    for (Index i = 0; i < width * parts; ++i)
      values.data[row * width * parts + i] = 2 * random.uniform() - 1;
  }
  return values;
}

}  // namespace recko
