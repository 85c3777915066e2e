#pragma once

#include <vector>

#include "core/anderson/box.hpp"
#include "core/anderson/fourier.hpp"

namespace recko::anderson {

/// values[j] is the entry in row j + offset and column j.
struct Diagonal {
  Index offset;
  std::vector<double> values;
};

/// H on the grid is real and symmetric: diag(V) plus the kinetic matrix T along each axis, with
///   T_aa = (pi / L)^2 (N^2 + 2) / 3,   T_ab = 2 (pi / L)^2 (-1)^(a - b) / sin^2(pi (a - b) / N).
/// These are the 3N - 2 diagonals of its lower triangle that are not zero, the main one first.
std::vector<Diagonal> real_hamiltonian(const Box& box, std::span<const double> potential);

/// The same operator among plane waves, H_jj' = k^2 delta_jj' + V_(j - j') mod N. Fills the lower
/// triangle of a matrix whose columns start `stride` apart.
void fill_complex_hamiltonian(const Box& box, std::span<const double> potential, Index stride,
                              std::span<Complex> matrix);

/// How many plane waves have k^2 < energy. With V >= 0, H has no more levels below it than that.
Index free_levels_below(const Box& box, double energy);

}  // namespace recko::anderson
