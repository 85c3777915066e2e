#include "core/pet/solvers/svrg.hpp"

#include <numeric>

#include "core/device/random.hpp"
#include "core/pet/solvers/svrg_kernels.hpp"

namespace recko::pet {
namespace {

/// One for the snapshot, and two of steps: the paper renews the snapshot every second epoch.
constexpr Index passes_in_round = 3;

/// In steps of EM. Long steps come first; later, shorter ones keep the noise from building up.
double step_length(Index round) { return 0.5 + 1.5 / (1 + static_cast<double>(round) / 4); }

}  // namespace

Svrg::Svrg(Objective& objective, std::optional<Osem> warm_up)
    : objective_(objective),
      space_(objective.space()),
      warm_up_(std::move(warm_up)),
      folding_(space_, objective.place()),
      smoothing_(objective.grid(), objective.grid().voxel_mm, objective.place()),
      snapshots_(objective.zero_images("pet::svrg::snapshot")),
      frames_(objective.frames()),
      image_(plain_image()),
      back_(plain_image()),
      gradient_(plain_image()),
      curvature_(plain_image()),
      next_pass_(warm_up_ ? -1 : 0) {
  for (int stack = 0; stack < std::ssize(snapshots_); ++stack) {
    for_each_frame(stack, [&](Index number, int slot) {
      FrameState& frame = frames_[number] = {{},
                                             plain_image(),
                                             plain_image(),
                                             plain_image(),
                                             plain_image(),
                                             0.01 * objective.default_start(number)};
      for (int subset = 0; subset < objective_.subsets(); ++subset) {
        frame.backs.push_back(plain_image());
        const auto [values, shares, steps] = objective_.sensitivity(stack, subset);
        folding_.unfold(FoldKind::sum, values, slot, back_.span());
        combine_images(objective_.place(), 1,
                       static_cast<float>(shares[Index{slot} * space_.mirrors()]), back_.span(),
                       frame.sensitivity.span());
      }
      std::vector<float> inside = frame.sensitivity.to_vector();
      std::ranges::transform(inside, objective.support(number), inside.begin(), std::multiplies());
      frame.sensitivity.assign(inside);
    });
  }
}

Array<float> Svrg::plain_image() const {
  Array<float> image(memory_of(objective_.place()), "pet::svrg::image", space_.columns());
  image.zero();
  return image;
}

template <class Visit>
void Svrg::for_each_frame(int stack, const Visit& visit) const {
  const Index first = Index{stack} * space_.frames();
  for (int slot = 0; slot < space_.frames() && first + slot < std::ssize(frames_); ++slot)
    visit(first + slot, slot);
}

void Svrg::tally(const Images& images, int stack, int subset) {
  update_image(objective_.folded(images[stack]), {}, objective_.sensitivity(stack, subset), 1,
               objective_.tally(stack));
}

void Svrg::project_snapshot(Probe& probe) {
  for (int subset = 0; subset < objective_.subsets(); ++subset) {
    objective_.back_project_ratios(
        snapshots_, subset, probe, [&](int stack, std::span<const float> back) {
          tally(snapshots_, stack, subset);
          for_each_frame(stack, [&](Index number, int slot) {
            const FrameState& frame = frames_[number];
            folding_.unfold(FoldKind::sum, back, slot, frame.backs[subset].span());
            combine_images(objective_.place(), subset == 0 ? 0 : 1, 1, frame.backs[subset].span(),
                           frame.back_total.span());
            if (subset > 0) return;
            folding_.unfold(FoldKind::image, snapshots_[stack].span(), slot, frame.smooth.span());
            frames_[number].snapshot.assign(frame.smooth);
            smoothing_.apply(frame.smooth.span());
          });
        });
  }
}

void Svrg::step(Images& images, Index number, int subset, std::span<const float> back,
                double length) {
  const FrameState& frame = frames_[number];
  const auto slot = static_cast<int>(number % space_.frames());
  const auto folded = images[number / space_.frames()].span();
  folding_.unfold(FoldKind::image, folded, slot, image_.span());
  if (objective_.prior().beta > 0)
    differentiate_prior(objective_.place(), objective_.prior(), objective_.grid(),
                        objective_.kappa(), image_.span(), gradient_.span(), curvature_.span());
  ascend(objective_.place(),
         {back, frame.backs[subset].span(), frame.back_total.span(), frame.sensitivity.span(),
          frame.snapshot.span(), frame.smooth.span(), gradient_.span(), curvature_.span(),
          static_cast<double>(frame.backs.size()), length, frame.floor, objective_.step(number)},
         image_.span());
  folding_.fold(FoldKind::image, image_.span(), slot, folded);
}

bool Svrg::take_pass(Images& images, Probe& probe) {
  const Index number = next_pass_++;
  if (number < 0 && warm_up_) return warm_up_->take_pass(images, probe);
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
  Random random(7, number);
  for (std::size_t i = 1; i < order.size(); ++i) std::swap(order[i], order[random.below(i + 1)]);
  for (const int subset : order) {
    objective_.back_project_ratios(images, subset, probe,
                                   [&](int stack, std::span<const float> back) {
                                     tally(images, stack, subset);
                                     for_each_frame(stack, [&](Index frame, int slot) {
                                       folding_.unfold(FoldKind::sum, back, slot, back_.span());
                                       step(images, frame, subset, back_.span(), length);
                                     });
                                   });
  }
  return true;
}

void Svrg::resume(Index passes, std::span<const float> memory) {
  next_pass_ += passes;
  const Index voxels = space_.columns();
  for (Index frame = 0; frame < std::ssize(frames_); ++frame)
    objective_.fold(memory.subspan(frame * voxels, voxels), frame, snapshots_);
  if (next_pass_ <= 0 || next_pass_ % passes_in_round == 0) return;
  Probe idle;
  project_snapshot(idle);
  objective_.collect();
}

}  // namespace recko::pet
