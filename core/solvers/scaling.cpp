#include "core/solvers/scaling.hpp"

#include <algorithm>

namespace recko {

/// Ruiz's iteration: divide rows and columns by the roots of their largest entries.
Scaling equilibrate(const SparseMatrix& matrix) {
  Scaling scaling{std::vector(matrix.rows(), 1.0), std::vector(matrix.columns, 1.0)};
  bool changed = true;
  for (int round = 0; changed && round < 20; ++round) {
    Scaling largest{std::vector(matrix.rows(), 0.0), std::vector(matrix.columns, 0.0)};
    matrix.for_each([&](Index i, Index j, Complex value) {
      const double size = std::max(std::abs(value.real()), std::abs(value.imag())) *
                          scaling.rows[i] * scaling.columns[j];
      largest.rows[i] = std::max(largest.rows[i], size);
      largest.columns[j] = std::max(largest.columns[j], size);
    });
    changed = false;
    const auto divide = [&](std::vector<double>& scales, const std::vector<double>& sizes) {
      for (std::size_t i = 0; i < scales.size(); ++i) {
        const int exponent = sizes[i] > 0 ? std::ilogb(sizes[i]) / 2 : 0;
        scales[i] = std::ldexp(scales[i], -exponent);
        changed = changed || exponent != 0;
      }
    };
    divide(scaling.rows, largest.rows);
    divide(scaling.columns, largest.columns);
  }
  return scaling;
}

}  // namespace recko
