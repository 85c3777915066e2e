#include "core/pet/solvers/step_kernels.hpp"

#include <cfloat>

#include "core/device/kokkos.hpp"
#include "core/pet/system/poisson.hpp"

namespace recko::pet {

void ascend(Place place, const AscentStep& step, std::span<float> image) {
  const auto back = view(step.back);
  const auto before = view(step.back_before);
  const auto total = view(step.back_total);
  const auto sensitivity = view(step.sensitivity);
  const auto snapshot = view(step.snapshot);
  const auto smooth = view(step.smooth);
  const auto slope = view(step.prior_gradient);
  const auto bend = view(step.prior_curvature);
  const auto x = view(image);
  const double subsets = step.subsets;
  const double length = step.length;
  const double floor = step.floor;
  const double part = step.part;
  parallel_for(
      place, "pet::svrg::ascend", std::ssize(image), KOKKOS_LAMBDA(Index j) {
        const double s = sensitivity(j) / back_gain;
        if (s == 0) return;
        // The likelihood has a pole where a line with counts is empty. Three limits keep steps away
        // from it, and none binds near the optimum: a snapshot that is close to it is not used, the
        // gradient is bounded, and a voxel falls at most fivefold in a round.
        const double most = s + std::abs(slope(j));
        const double correction =
            total(j) < 1.5 * back_gain * most ? total(j) - subsets * before(j) : 0;
        double gradient = part * ((subsets * back(j) + correction) / back_gain - s - slope(j));
        gradient = gradient > most ? most : gradient < -most ? -most : gradient;
        // The prior's Hessian has eigenvalues above its diagonal.
        const double next = x(j) + gradient / (s / (length * (smooth(j) + floor)) + 1.2 * bend(j));
        const double kept = next > 0.2 * snapshot(j) ? next : 0.2 * snapshot(j);
        x(j) = kept < FLT_MIN ? 0.0F : static_cast<float>(kept);
      });
}

void ascend(Place place, const RelaxedStep& step, std::span<float> image) {
  const auto excess = view(step.excess);
  const auto sensitivity = view(step.sensitivity);
  const auto slope = view(step.prior_gradient);
  const auto bend = view(step.prior_curvature);
  const auto x = view(image);
  const double subsets = step.subsets;
  const double length = step.length;
  const double floor = step.floor;
  parallel_for(
      place, "pet::bsrem::ascend", std::ssize(image), KOKKOS_LAMBDA(Index j) {
        const double s = sensitivity(j) / back_gain;
        if (s == 0 || floor == 0) return;
        // As above, the gradient is bounded and a voxel does not reach 0 in one step.
        const double most = 4 * s + std::abs(slope(j));
        const double gradient = subsets * excess(j) / back_gain - slope(j);
        const double next = x(j) + length * (gradient > most ? most : gradient) /
                                       (s / (x(j) + floor) + 1.2 * bend(j));
        const double kept = next > 0.2 * x(j) ? next : 0.2 * x(j);
        x(j) = kept < FLT_MIN ? 0.0F : static_cast<float>(kept);
      });
}

void fit_nested(Place place, const NestedStep& step, std::span<float> parameters) {
  const auto basis = view(step.basis);
  const auto counts = view(step.counts);
  const auto sensitivities = view(step.sensitivities);
  const auto theta = view(parameters);
  const Index voxels = std::ssize(parameters) / 2;
  const Index frames = std::ssize(step.basis) / 2;
  const int iterations = step.iterations;
  const double part = step.part;
  parallel_for(
      place, "pet::direct::fit", voxels, KOKKOS_LAMBDA(Index j) {
        double slope = theta(j);
        double intercept = theta(voxels + j);
        if (sensitivities(j) <= 0 || sensitivities(voxels + j) <= 0) return;
        for (int i = 0; i < iterations && slope + intercept > 0; ++i) {
          double for_slope = 0;
          double for_intercept = 0;
          for (Index f = 0; f < frames; ++f) {
            const double mean = basis(2 * f) * slope + basis(2 * f + 1) * intercept;
            const double ratio = mean > 0 ? counts(f * voxels + j) / mean : 0;
            for_slope += basis(2 * f) * ratio;
            for_intercept += basis(2 * f + 1) * ratio;
          }
          slope *= for_slope * back_gain / sensitivities(j);
          intercept *= for_intercept * back_gain / sensitivities(voxels + j);
        }
        for (Index at = j; at < 2 * voxels; at += voxels) {
          const double next = theta(at) + part * ((at == j ? slope : intercept) - theta(at));
          theta(at) = next < FLT_MIN ? 0.0F : static_cast<float>(next);
        }
      });
}

}  // namespace recko::pet
