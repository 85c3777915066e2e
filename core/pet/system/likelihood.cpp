#include "core/pet/system/likelihood.hpp"

namespace recko::pet {

Likelihood::Likelihood(const Communicator& world, const System& system,
                       const Point& resolution_fwhm_mm, bool gpu_aware_mpi)
    : world_(world), system_(system), space_(system.plan().space()) {
  const Place place = system.place();
  const Memory memory = memory_of(place);
  const Index size = space_.size();
  fixed_by_ = {memory, "pet::likelihood::fixed_by", space_.fixed_by()};
  for (int stack = 0; stack < system.plan().stacks(); ++stack)
    tallies_.emplace_back(memory, "pet::likelihood::tally", tally_size(place, size)).zero();
  // Stacks are independent, so one's sum over ranks can overlap the next one's projection.
  const int backs = world.size() > 1 && system.plan().stacks() > 1 ? 2 : 1;
  for (int i = 0; i < backs; ++i) backs_.emplace_back(memory, "pet::likelihood::back", size);
  if (world.size() > 1 && place == Place::device && !gpu_aware_mpi)
    message_ = {Memory::pinned, "pet::likelihood::message", size};
  if (system.parts().size() > 1) {
    host_back_ = {Memory::pinned, "pet::likelihood::host_back", size};
    host_image_ = {Memory::pinned, "pet::likelihood::host_image", size};
    other_back_ = {memory, "pet::likelihood::other_back", size};
  }
  if (resolution_fwhm_mm == Point{}) return;
  resolution_ = std::make_unique<Resolution>(
      Resolution{{space_, place},
                 {system.grid(), resolution_fwhm_mm, place},
                 {memory, "pet::likelihood::plain", space_.columns()}});
  blurred_ = {memory, "pet::likelihood::blurred", size};
  blurred_.zero();
  for (const Array<float>& sharp : system.folded_sensitivities()) {
    blurred_sensitivities_.emplace_back(memory, "pet::likelihood::sensitivity", size).zero();
    blur(FoldKind::sum, sharp.span(), blurred_sensitivities_.back().span());
  }
}

void Likelihood::blur(FoldKind kind, std::span<const float> from, std::span<float> to) const {
  const auto plain = resolution_->plain.span();
  for (int frame = 0; frame < space_.frames(); ++frame) {
    resolution_->folding.unfold(kind, from, frame, plain);
    resolution_->blur.apply(plain);
    resolution_->folding.fold(kind, plain, frame, to);
  }
}

Sensitivity Likelihood::sensitivity(int stack, int subset) const {
  const auto& [image, shares] = system_.share(stack, subset);
  return {(resolution_ ? blurred_sensitivities_ : system_.folded_sensitivities())[image].span(),
          shares};
}

FoldedImage Likelihood::folded(const Array<float>& image) const {
  return {system_.place(), space_.lanes(), fixed_by_.span(), image.span()};
}

std::span<const float> Likelihood::prepare(const Array<float>& image) {
  if (resolution_) blur(FoldKind::image, image.span(), blurred_.span());
  const Array<float>& seen = resolution_ ? blurred_ : image;
  if (system_.parts().size() > 1) {
    host_image_.assign(seen);
    fence(Place::device);
  }
  return seen.span();
}

void Likelihood::project(const Images& images, int stack, int subset, Probe& probe) {
  const auto& parts = system_.parts();
  const auto back = backs_[stack % backs_.size()].span();
  const auto image = prepare(images[stack]);
  // The GPU's kernels are only queued, so it works while the host's threads do.
  for (const System::Part& part : parts) {
    const bool is_first = &part == parts.data();
    Probe idle;
    part.projector->round_trip(
        system_.plan().group(stack, subset), is_first ? image : host_image_.span(),
        system_.rule(part, stack, subset), is_first ? back : host_back_.span(),
        &part == &parts.back() ? probe : idle);
  }
  if (parts.size() > 1) {
    other_back_.assign(host_back_);
    add_images(system_.place(), other_back_.span(), back);
  }
}

void Likelihood::back_project_ratios(const Images& images, int subset, Probe& probe,
                                     const Consumer& consume) {
  const int stacks = system_.plan().stacks();
  const bool overlapped = backs_.size() > 1;
  for (int stack = 0; stack < stacks; ++stack) {
    Array<float>& back = backs_[stack % backs_.size()];
    if (stack == 0 || !overlapped) project(images, stack, subset, probe);
    if (world_.size() > 1) {
      const bool staged = message_.size() > 0;
      if (staged) message_.assign(back);
      fence(system_.place());
      if (overlapped && stack + 1 < stacks) project(images, stack + 1, subset, probe);
      world_.sum(staged ? message_.span() : back.span());
      if (staged) back.assign(message_);
    }
    probe.mark(system_.place(), Phase::reduce);
    if (resolution_) blur(FoldKind::sum, back.span(), back.span());
    consume(stack, back.span());
    probe.mark(system_.place(), Phase::update);
  }
}

void Likelihood::add_to_frames(int stack, const OctetSums& sums, double factor,
                               std::vector<double>& frames) const {
  for (int i = 0; i < 8; ++i) {
    const Index frame = Index{stack} * space_.frames() + i % space_.lanes() / space_.mirrors();
    if (frame < std::ssize(frames)) frames[frame] += factor * sums[i];
  }
}

/// The means of all rows, held or not, add up to s . x plus the additive terms.
std::vector<double> Likelihood::collect() {
  std::vector<double> frames(system_.plan().frames());
  for (int stack = 0; stack < std::ssize(tallies_); ++stack) {
    for (const System::Part& part : system_.parts())
      add_to_frames(stack, sum_octets(part.projector->place(), system_.log_terms(part, stack)), 1,
                    frames);
    if (world_.is_root())
      add_to_frames(stack, sum_octets(system_.place(), tally(stack)), -1 / back_gain, frames);
    tallies_[stack].zero();
  }
  world_.sum(frames);
  for (Index frame = 0; frame < std::ssize(frames); ++frame)
    frames[frame] += system_.totals(frame).fixed_likelihood;
  return frames;
}

std::vector<double> Likelihood::evaluate(const Images& images) {
  for (int stack = 0; stack < std::ssize(images); ++stack) {
    const auto image = prepare(images[stack]);
    for (int subset = 0; subset < system_.plan().subsets(); ++subset) {
      const int group = system_.plan().group(stack, subset);
      for (const System::Part& part : system_.parts()) {
        Projector& projector = *part.projector;
        const Array<float> sums(memory_of(projector.place()), "pet::likelihood::sums",
                                std::ssize(projector.rows(group)) * space_.lanes());
        projector.forward(group, &part == system_.parts().data() ? image : host_image_.span(),
                          sums.span());
        system_.rule(part, stack, subset).apply_to_all(sums.span());
        fence(projector.place());
      }
      update_image(folded(images[stack]), {}, sensitivity(stack, subset), 1, tally(stack));
    }
  }
  return collect();
}

}  // namespace recko::pet
