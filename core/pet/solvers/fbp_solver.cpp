#include "core/pet/solvers/fbp_solver.hpp"

#include <numeric>

namespace recko::pet {

Osem::Report FbpSolver::iterate(PhaseTimes& times) {
  const Stopwatch watch;
  std::vector<std::vector<float>> signed_images;
  for (Index frame = 0; frame < system_.plan().frames(); ++frame) {
    std::vector<float> positive = signed_images.emplace_back(source_(frame));
    for (float& value : positive) value = std::max(value, 0.0F);
    set_image(frame, positive);
  }
  times[Phase::back] += watch.seconds();
  Report report{log_likelihood(times), {}, std::vector<double>(signed_images.size(), 1)};
  for (Index frame = 0; frame < system_.plan().frames(); ++frame) {
    set_image(frame, signed_images[frame]);
    const std::vector<float> inside = support(frame);
    report.image_sum.push_back(
        std::inner_product(inside.begin(), inside.end(), signed_images[frame].begin(), 0.0));
  }
  return report;
}

}  // namespace recko::pet
