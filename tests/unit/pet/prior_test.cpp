#include "core/pet/image/prior.hpp"

#include <gtest/gtest.h>

#include "core/device/array.hpp"
#include "tests/unit/support.hpp"

namespace recko::pet {
namespace {

/// The prior as its definition has it.
double prior_value(const Prior& prior, const Grid& grid, const std::vector<float>& kappa,
                   const std::vector<double>& x) {
  double sum = 0;
  for (Index j = 0; j < grid.voxels(); ++j) {
    for (Index k = 0; k < grid.voxels(); ++k) {
      double squared = 0;
      bool neighbours = j != k;
      for (int axis = 0; axis < 3; ++axis) {
        const Index steps = grid.indices(j)[axis] - grid.indices(k)[axis];
        neighbours = neighbours && std::abs(steps) <= 1;
        squared += std::pow(static_cast<double>(steps) * grid.voxel_mm[axis], 2);
      }
      const double d = x[j] - x[k];
      const double below = prior.kind == Prior::Kind::quadratic
                               ? 2
                               : x[j] + x[k] + prior.gamma * std::abs(d) + prior.epsilon;
      if (neighbours)
        sum += grid.voxel_mm[0] / std::sqrt(squared) * kappa[j] * kappa[k] * d * d / below / 2;
    }
  }
  return prior.beta * sum;
}

TEST(Priors, HaveTheDerivativesOfTheirDefinitions) {
  const Grid grid = Grid::centred({5, 4, 3}, {2, 3, 1.5});
  const auto image = random_vector<float>(grid.voxels(), 7);
  const auto kappa = random_vector<float>(grid.voxels(), 8);
  for (const Prior& prior :
       {Prior{Prior::Kind::quadratic, 3}, Prior{Prior::Kind::relative_difference, 3, 2, 0.1}}) {
    const Array<float> gradient(Memory::device, "test::gradient", grid.voxels());
    const Array<float> curvature(Memory::device, "test::curvature", grid.voxels());
    differentiate_prior(Place::device, prior, grid,
                        Array<float>(Memory::device, "test::kappa", kappa).span(), {},
                        Array<float>(Memory::device, "test::image", image).span(), gradient.span(),
                        curvature.span());
    std::vector<double> slopes(image.size());
    std::vector<double> bends(image.size());
    for (Index j = 0; j < grid.voxels(); ++j) {
      const auto moved_by = [&](double step) {
        std::vector<double> x(image.begin(), image.end());
        x[j] += step;
        return prior_value(prior, grid, kappa, x);
      };
      slopes[j] = (moved_by(1e-4) - moved_by(-1e-4)) / 2e-4;
      bends[j] = (moved_by(1e-4) - 2 * moved_by(0) + moved_by(-1e-4)) / 1e-8;
    }
    EXPECT_LT(distance(gradient.to_vector(), slopes), 1e-5);
    EXPECT_LT(distance(curvature.to_vector(), bends), 1e-4);
  }
}

}  // namespace
}  // namespace recko::pet
