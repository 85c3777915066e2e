#include "core/anderson/hamiltonian.hpp"

#include <algorithm>
#include <cmath>

namespace recko::anderson {
namespace {

/// T_ab for |a - b| = distance.
double kinetic_entry(const Box& box, Index distance) {
  const double unit = (pi / box.length) * (pi / box.length);
  const auto n = static_cast<double>(box.points);
  if (distance == 0) return unit * (n * n + 2) / 3;
  const double sine = std::sin(pi * static_cast<double>(distance) / n);
  return (distance % 2 == 0 ? 2 : -2) * unit / (sine * sine);
}

/// k^2 of the plane wave that the discrete Fourier transform puts at `cell`.
double kinetic_energy(const Box& box, Index cell) {
  const Index n = box.points;
  double sum = 0;
  for (const Index j : {cell % n, cell / n % n, cell / (n * n)}) {
    const double k = 2 * pi / box.length * static_cast<double>(std::min(j, n - j));
    sum += k * k;
  }
  return sum;
}

}  // namespace

std::vector<Diagonal> real_hamiltonian(const Box& box, std::span<const double> potential) {
  const Index n = box.points;
  std::vector<Diagonal> diagonals{{0, {potential.begin(), potential.end()}}};
  for (double& value : diagonals[0].values) value += 3 * kinetic_entry(box, 0);
  for (const Index stride : {Index{1}, n, n * n}) {
    for (Index distance = 1; distance < n; ++distance) {
      // A point couples to that `distance` further along the axis, if the side reaches so far.
      std::vector<double> values(box.order() - distance * stride);
      const double entry = kinetic_entry(box, distance);
      for (Index start = 0; start < box.order(); start += n * stride)
        std::fill_n(values.begin() + start, (n - distance) * stride, entry);
      diagonals.push_back({distance * stride, std::move(values)});
    }
  }
  return diagonals;
}

void fill_complex_hamiltonian(const Box& box, std::span<const double> potential, Index stride,
                              std::span<Complex> matrix) {
  const Index n = box.points;
  std::vector<Complex> v(potential.begin(), potential.end());
  sum_plane_waves(3, n, v);
  for (Complex& value : v) value = std::conj(value) / static_cast<double>(box.order());
  for (Index column = 0; column < box.order(); ++column) {
    Complex* entries = &matrix[column * stride];
    for (Index line = column / n; line < n * n; ++line) {
      const Index y = modulo(line - column / n, n);
      const Index z = line / n - column / (n * n);
      const Complex* from = &v[n * (y + n * z)];
      std::rotate_copy(from, from + n - column % n, from + n, entries + line * n);
    }
    entries[column] = v[0].real() + kinetic_energy(box, column);
  }
}

Index free_levels_below(const Box& box, double energy) {
  if (energy > box.kinetic_limit()) return box.order();
  Index count = 0;
  for (Index cell = 0; cell < box.order(); ++cell)
    count += kinetic_energy(box, cell) < energy ? 1 : 0;
  return count;
}

}  // namespace recko::anderson
