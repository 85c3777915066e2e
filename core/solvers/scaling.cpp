#include "core/solvers/scaling.hpp"

#include <algorithm>

namespace recko {

/// Ruiz's iteration: divide rows and columns by the roots of their largest entries
/// (Rutherford Appleton Laboratory, report RAL-TR-2001-034, 2001).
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

Units::Units(Place place, const SparseMatrix& matrix) {
  const auto size = [](Complex value) { return std::abs(value.real()) + std::abs(value.imag()); };
  std::vector<double> largest(matrix.columns);
  matrix.for_each(
      [&](Index, Index j, Complex value) { largest[j] = std::max(largest[j], size(value)); });
  std::vector<double> units;
  for (const double entry : largest) units.insert(units.end(), {1, std::sqrt(entry), entry});
  std::vector<double> inverses(count * matrix.rows());
  for_each_range("solvers::units::rows", matrix.rows(), [&](Index first, Index end) {
    for (Index i = first; i < end; ++i) {
      for (Index k = 0; k < count; ++k) {
        double sum = 0;
        for (Index e = matrix.starts[i]; e < matrix.starts[i + 1]; ++e)
          sum += size(matrix.values[e]) / units[count * Index{matrix.indices[e]} + k];
        inverses[count * i + k] = 1 / sum;
      }
    }
  });
  columns = {memory_of(place), "solvers::units::columns", units};
  rows = {memory_of(place), "solvers::units::rows", inverses};
}

}  // namespace recko
