#include "core/elements/plane_mesh.hpp"

#include <algorithm>

namespace recko {

/// The layer stretches each axis by a complex factor, which keeps the matrix a sum of products of
/// one-dimensional ones: K (x) M + M (x) K - k^2 M (x) M.
SparseMatrix PlaneMesh::matrix(double k) const {
  const Index n = across();
  const auto depth = static_cast<double>(layer + 1);
  constexpr double damping = 4;              // A wave loses this many e-folds each way.
  const auto stretch = [&](Index element) {  // It lies between nodes element - 1 and element.
    const double into =
        std::max(0.0, depth - 0.5 - static_cast<double>(std::min(element, n - element))) / depth;
    return 1.0 + Complex(0.5, -1) * (3 * damping / (k * depth * step) * into * into);
  };
  // Half lumped, the mass makes waves run at the right speed to fourth order along the axes.
  std::vector<std::array<Complex, 3>> stiffness(n);
  std::vector<std::array<Complex, 3>> mass(n);
  for (Index i = 0; i < n; ++i) {
    const Complex left = step * stretch(i);
    const Complex right = step * stretch(i + 1);
    stiffness[i] = {-1.0 / left, 1.0 / left + 1.0 / right, -1.0 / right};
    mass[i] = {left / 12.0, (left + right) * (5.0 / 12), right / 12.0};
  }
  SparseMatrix matrix(n * n, 2);
  for (Index row = 0; row < n * n; ++row) {
    const Index x = row % n;
    const Index y = row / n;
    for (Index j = y == 0 ? 1 : 0; j < (y == n - 1 ? 2 : 3); ++j) {
      for (Index i = x == 0 ? 1 : 0; i < (x == n - 1 ? 2 : 3); ++i) {
        const Index column = row + (j - 1) * n + i - 1;
        matrix.add(column, column < row ? matrix.at(column, row)
                                        : stiffness[x][i] * mass[y][j] +
                                              mass[x][i] * (stiffness[y][j] - k * k * mass[y][j]));
      }
    }
    matrix.end_row();
  }
  return matrix;
}

}  // namespace recko
