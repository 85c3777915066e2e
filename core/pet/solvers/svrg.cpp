#include "core/pet/solvers/svrg.hpp"

#include <numeric>

#include "core/device/random.hpp"
#include "core/pet/solvers/svrg_kernels.hpp"

namespace recko::pet {
namespace {

constexpr Index passes_in_round = 3;

/// In steps of EM. Long steps come first; later, shorter ones keep the noise from building up.
double step_length(Index round) { return 0.5 + 1.5 / (1 + static_cast<double>(round) / 4); }

}  // namespace

Svrg::Svrg(const Communicator& world, const System& system, Options options, const Prior& prior,
           std::span<const float> kappa, bool warm_up)
    : Osem(world, system, std::move(options)),
      prior_(prior),
      kappa_(memory_of(system.place()), "pet::svrg::kappa", kappa),
      folding_(space_, system.place()),
      smoothing_(system.grid(), system.grid().voxel_mm, system.place()),
      frames_(system.plan().frames()),
      image_(plain_image()),
      back_(plain_image()),
      gradient_(plain_image()),
      curvature_(plain_image()),
      next_pass_(warm_up ? -1 : 0) {
  for (int pass = 0; pass < std::ssize(images_); ++pass) {
    snapshots_.emplace_back(memory_of(system.place()), "pet::svrg::snapshot", space_.size()).zero();
    for_each_frame(pass, [&](Index number, int slot) {
      Frame& frame = frames_[number] = {{},
                                        plain_image(),
                                        plain_image(),
                                        plain_image(),
                                        plain_image(),
                                        0.01 * default_start(number)};
      for (int subset = 0; subset < system.plan().subsets(); ++subset) {
        frame.backs.push_back(plain_image());
        const auto [values, shares] = likelihood_.sensitivity(pass, subset);
        folding_.unfold(FoldKind::sum, values, slot, back_.span());
        combine_images(system.place(), 1,
                       static_cast<float>(shares[Index{slot} * space_.mirrors()]), back_.span(),
                       frame.sensitivity.span());
      }
      std::vector<float> inside = frame.sensitivity.to_vector();
      std::ranges::transform(inside, support(number), inside.begin(), std::multiplies());
      frame.sensitivity.assign(inside);
    });
  }
  if (prior.epsilon >= 0) return;
  prior_.epsilon = 0;
  for (Index frame = 0; frame < std::ssize(frames_); ++frame)
    prior_.epsilon += 0.01 * default_start(frame) / static_cast<double>(frames_.size());
}

Array<float> Svrg::plain_image() const {
  Array<float> image(memory_of(system_.place()), "pet::svrg::image", space_.columns());
  image.zero();
  return image;
}

template <class Visit>
void Svrg::for_each_frame(int pass, const Visit& visit) const {
  const Index first = Index{pass} * space_.frames();
  for (int slot = 0; slot < space_.frames() && first + slot < std::ssize(frames_); ++slot)
    visit(first + slot, slot);
}

void Svrg::tally(const Likelihood::Images& images, int pass, int subset) {
  update_image(likelihood_.folded(images[pass]), {}, likelihood_.sensitivity(pass, subset), 1,
               likelihood_.tally(pass));
}

void Svrg::project_snapshot(Probe& probe) {
  for (int subset = 0; subset < system_.plan().subsets(); ++subset) {
    likelihood_.back_project_ratios(
        snapshots_, subset, probe, [&](int pass, std::span<const float> back) {
          tally(snapshots_, pass, subset);
          for_each_frame(pass, [&](Index number, int slot) {
            const Frame& frame = frames_[number];
            folding_.unfold(FoldKind::sum, back, slot, frame.backs[subset].span());
            combine_images(system_.place(), subset == 0 ? 0 : 1, 1, frame.backs[subset].span(),
                           frame.back_total.span());
            if (subset > 0) return;
            folding_.unfold(FoldKind::image, snapshots_[pass].span(), slot, frame.smooth.span());
            frames_[number].snapshot.assign(frame.smooth);
            smoothing_.apply(frame.smooth.span());
          });
        });
  }
}

void Svrg::step(Index number, int subset, std::span<const float> back, double length) {
  const Frame& frame = frames_[number];
  const auto slot = static_cast<int>(number % space_.frames());
  const auto folded = images_[number / space_.frames()].span();
  folding_.unfold(FoldKind::image, folded, slot, image_.span());
  if (prior_.beta > 0)
    differentiate_prior(system_.place(), prior_, system_.grid(), kappa_.span(), image_.span(),
                        gradient_.span(), curvature_.span());
  ascend(system_.place(),
         {back, frame.backs[subset].span(), frame.back_total.span(), frame.sensitivity.span(),
          frame.snapshot.span(), frame.smooth.span(), gradient_.span(), curvature_.span(),
          static_cast<double>(frame.backs.size()), length, frame.floor},
         image_.span());
  folding_.fold(FoldKind::image, image_.span(), slot, folded);
}

bool Svrg::take_pass(Probe& probe) {
  const Index number = next_pass_++;
  if (number < 0) return Osem::take_pass(probe);
  const double length = step_length(number / passes_in_round);
  if (number % passes_in_round == 0) {
    for (std::size_t pass = 0; pass < images_.size(); ++pass)
      snapshots_[pass].assign(images_[pass]);
    project_snapshot(probe);
    for (Index frame = 0; frame < std::ssize(frames_); ++frame)
      step(frame, 0, frames_[frame].backs[0].span(), length);
    return system_.plan().subsets() == 1;
  }
  std::vector<int> order(system_.plan().subsets());
  std::iota(order.begin(), order.end(), 0);
  Random random(7, number);
  for (std::size_t i = 1; i < order.size(); ++i) std::swap(order[i], order[random.below(i + 1)]);
  for (const int subset : order) {
    likelihood_.back_project_ratios(images_, subset, probe,
                                    [&](int pass, std::span<const float> back) {
                                      tally(images_, pass, subset);
                                      for_each_frame(pass, [&](Index frame, int slot) {
                                        folding_.unfold(FoldKind::sum, back, slot, back_.span());
                                        step(frame, subset, back_.span(), length);
                                      });
                                    });
  }
  return true;
}

void Svrg::resume(Index passes, std::span<const float> memory) {
  next_pass_ += passes;
  const Index voxels = space_.columns();
  for (Index frame = 0; frame < std::ssize(frames_); ++frame)
    fold_into(snapshots_, frame, memory.subspan(frame * voxels, voxels));
  if (next_pass_ <= 0 || next_pass_ % passes_in_round == 0) return;
  Probe idle;
  project_snapshot(idle);
  likelihood_.collect();
}

}  // namespace recko::pet
