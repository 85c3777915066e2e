#include "core/pet/solvers/svrg_kernels.hpp"

#include <cfloat>

#include "core/device/kokkos.hpp"
#include "core/pet/system/poisson.hpp"

namespace recko::pet {

void combine_images(Place place, float keep, float factor, std::span<const float> from,
                    std::span<float> to) {
  const auto in = view(from);
  const auto out = view(to);
  parallel_for(
      place, "pet::svrg::combine", std::ssize(to),
      KOKKOS_LAMBDA(Index j) { out(j) = (keep == 0 ? 0 : keep * out(j)) + factor * in(j); });
}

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

}  // namespace recko::pet
