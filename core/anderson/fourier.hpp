#pragma once

#include <complex>
#include <span>

#include "core/base/types.hpp"

namespace recko::anderson {

using Complex = std::complex<double>;

/// a_n <- sum_m a_m exp(2 pi i m.n / points), for each of the squares (`axes` = 2) or cubes (3)
/// that lie one after another in `values`. Any number of threads may call it.
void sum_plane_waves(int axes, Index points, std::span<Complex> values);

}  // namespace recko::anderson
