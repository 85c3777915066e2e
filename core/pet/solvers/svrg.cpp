#include "core/pet/solvers/svrg.hpp"

#include <numeric>

#include "core/device/random.hpp"
#include "core/pet/solvers/step_kernels.hpp"

namespace recko::pet {
namespace {

/// One for the snapshot, and two of steps: the paper renews the snapshot every second epoch.
constexpr Index passes_in_round = 3;

/// In steps of EM. Long steps come first; later, shorter ones keep the noise from building up.
double step_length(Index round) { return 0.5 + 1.5 / (1 + static_cast<double>(round) / 4); }

}  // namespace

Svrg::Svrg(Objective& objective)
    : objective_(objective),
      plain_(objective),
      smoothing_(objective.grid(), objective.grid().voxel_mm, objective.place()),
      snapshots_(objective.zero_images("pet::svrg::snapshot")),
      image_(plain_.make()),
      back_(plain_.make()),
      gradient_(plain_.make()),
      curvature_(plain_.make()) {
  for (Index number = 0; number < objective.frames(); ++number) {
    frames_.push_back({{},
                       plain_.make(),
                       plain_.whole_sensitivity(number),
                       plain_.make(),
                       plain_.make(),
                       0.01 * objective.default_start(number)});
    for (int subset = 0; subset < objective_.subsets(); ++subset)
      frames_.back().backs.push_back(plain_.make());
  }
}

void Svrg::project_snapshot(Probe& probe) {
  for (int subset = 0; subset < objective_.subsets(); ++subset) {
    objective_.back_project_ratios(
        snapshots_, subset, probe, [&](int stack, std::span<const float> back) {
          plain_.tally(snapshots_, stack, subset);
          for (const Index number : plain_.frames_of(stack)) {
            FrameState& frame = frames_[number];
            plain_.load_back(back, number, frame.backs[subset].span());
            combine_images(objective_.place(), subset == 0 ? 0 : 1, 1, frame.backs[subset].span(),
                           frame.back_total.span());
            if (subset > 0) continue;
            plain_.load(snapshots_, number, frame.smooth.span());
            frame.snapshot.assign(frame.smooth);
            smoothing_.apply(frame.smooth.span());
          }
        });
  }
}

void Svrg::step(Images& images, Index number, int subset, std::span<const float> back,
                double length) {
  const FrameState& frame = frames_[number];
  plain_.load(images, number, image_.span());
  objective_.differentiate(image_.span(), gradient_.span(), curvature_.span());
  ascend(objective_.place(),
         AscentStep{back, frame.backs[subset].span(), frame.back_total.span(),
                    frame.sensitivity.span(), frame.snapshot.span(), frame.smooth.span(),
                    gradient_.span(), curvature_.span(), static_cast<double>(frame.backs.size()),
                    length, frame.floor, objective_.step(number)},
         image_.span());
  plain_.store(image_.span(), number, images);
}

bool Svrg::take_pass(Images& images, Probe& probe) {
  const Index number = next_pass_++;
  const double length = step_length(number / passes_in_round);
  if (number % passes_in_round == 0) {
    for (std::size_t stack = 0; stack < images.size(); ++stack)
      snapshots_[stack].assign(images[stack]);
    project_snapshot(probe);
    for (Index frame = 0; frame < std::ssize(frames_); ++frame)
      step(images, frame, 0, frames_[frame].backs[0].span(), length);
    return objective_.subsets() == 1;
  }
  std::vector<int> order(objective_.subsets());
  std::iota(order.begin(), order.end(), 0);
  Random(7, number).shuffle(order);
  for (const int subset : order) {
    objective_.back_project_ratios(images, subset, probe,
                                   [&](int stack, std::span<const float> back) {
                                     plain_.tally(images, stack, subset);
                                     for (const Index frame : plain_.frames_of(stack)) {
                                       plain_.load_back(back, frame, back_.span());
                                       step(images, frame, subset, back_.span(), length);
                                     }
                                   });
  }
  return true;
}

void Svrg::resume(Index passes, std::span<const float> memory) {
  next_pass_ += passes;
  const Index voxels = objective_.grid().voxels();
  for (Index frame = 0; frame < std::ssize(frames_); ++frame)
    objective_.fold(memory.subspan(frame * voxels, voxels), frame, snapshots_);
  if (next_pass_ % passes_in_round == 0) return;
  Probe idle;
  project_snapshot(idle);
  objective_.collect();
}

}  // namespace recko::pet
