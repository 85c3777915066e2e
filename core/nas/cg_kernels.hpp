#pragma once

// The vector operations of CG, on one rank's rows. Scalars lie where the vectors do, so that the
// host never waits for a GPU within a solve.

#include <span>

#include "core/device/runtime.hpp"

namespace recko::nas {

using Values = std::span<double>;
using ConstValues = std::span<const double>;

/// *sum = a . b
void dot(Place place, ConstValues a, ConstValues b, double* sum);

/// *sum = |a - b|^2
void squared_distance(Place place, ConstValues a, ConstValues b, double* sum);

/// With alpha = *rho / *pq: z += alpha p, r -= alpha q, and *next_rho = r . r
void descend(Place place, const double* rho, const double* pq, ConstValues p, ConstValues q,
             Values z, Values r, double* next_rho);

/// p = r + (*next_rho / *rho) p
void turn(Place place, const double* rho, const double* next_rho, ConstValues r, Values p);

/// x = factor z
void scale(Place place, double factor, ConstValues z, Values x);

}  // namespace recko::nas
