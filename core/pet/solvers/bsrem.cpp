#include "core/pet/solvers/bsrem.hpp"

#include "core/pet/solvers/step_kernels.hpp"

namespace recko::pet {

Bsrem::Bsrem(Objective& objective, double relaxation)
    : objective_(objective),
      relaxation_(relaxation),
      plain_(objective),
      image_(plain_.make()),
      excess_(plain_.make()),
      gradient_(plain_.make()),
      curvature_(plain_.make()) {
  for (Index frame = 0; frame < objective.frames(); ++frame) {
    sensitivities_.push_back(plain_.whole_sensitivity(frame));
    floors_.push_back(0.01 * objective.default_start(frame));
  }
}

bool Bsrem::take_pass(Images& images, Probe& probe) {
  const Index number = next_pass_++;
  const double length = 1 / (1 + relaxation_ * static_cast<double>(number));
  const auto subsets = static_cast<double>(objective_.subsets());
  for (int subset = 0; subset < objective_.subsets(); ++subset) {
    objective_.back_project_ratios(
        images, subset, probe, [&](int stack, std::span<const float> back) {
          plain_.tally(images, stack, subset);
          for (const Index frame : plain_.frames_of(stack)) {
            plain_.load_back(back, frame, excess_.span());
            plain_.add_sensitivity(frame, subset, 1, -1, excess_.span());
            plain_.load(images, frame, image_.span());
            objective_.differentiate(image_.span(), gradient_.span(), curvature_.span());
            ascend(objective_.place(),
                   RelaxedStep{excess_.span(), sensitivities_[frame].span(), gradient_.span(),
                               curvature_.span(), subsets, length * objective_.step(frame),
                               floors_[frame]},
                   image_.span());
            plain_.store(image_.span(), frame, images);
          }
        });
  }
  return true;
}

}  // namespace recko::pet
