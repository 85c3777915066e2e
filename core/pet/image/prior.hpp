#pragma once

#include <span>

#include "core/base/grid.hpp"
#include "core/pet/image/anatomy.hpp"

namespace recko::pet {

/// R(x) = 1/2 sum over voxels j and their 26 neighbours k of  w kappa_j kappa_k phi(x_j, x_k),
/// where w is the x voxel size over their distance. With d = x_j - x_k, phi is
///   quadratic             d^2 / 2
///   relative difference   d^2 / (x_j + x_k + gamma |d| + epsilon)
/// The second is that of Nuyts, Beque, Dupont and Mortelmans (IEEE Trans. Nucl. Sci. 49, 56, 2002).
struct Prior {
  enum class Kind { quadratic, relative_difference };

  Kind kind = Kind::relative_difference;
  double beta = 0;
  double gamma = 2;
  double epsilon = 0;  ///< A negative one asks the solver for its default.
};

/// The gradient of beta R, and the diagonal of its Hessian, for plain images. `kappa` may be empty.
/// So may `likeness`; otherwise w has a further half for each of j and k that chooses the other.
void differentiate_prior(Place place, const Prior& prior, const Grid& grid,
                         std::span<const float> kappa, const Likeness& likeness,
                         std::span<const float> image, std::span<float> gradient,
                         std::span<float> curvature);

}  // namespace recko::pet
