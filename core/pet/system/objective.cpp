#include "core/pet/system/objective.hpp"

#include "core/pet/system/system.hpp"

namespace recko::pet {

Objective::Objective(const Communicator& world, System& system, Options options)
    : world_(world),
      system_(system),
      space_(system.plan().space()),
      options_(std::move(options)),
      kappa_(memory_of(system.place()), "pet::objective::kappa", options_.kappa) {
  if (options_.prior.epsilon < 0) {
    options_.prior.epsilon = 0;
    for (Index frame = 0; frame < frames(); ++frame)
      options_.prior.epsilon += 0.01 * default_start(frame) / static_cast<double>(frames());
  }
  const Memory memory = memory_of(place());
  const Index size = space_.size();
  fixed_by_ = {memory, "pet::objective::fixed_by", space_.fixed_by()};
  for (int stack = 0; stack < system.plan().stacks(); ++stack)
    tallies_.emplace_back(memory, "pet::objective::tally", tally_size(place(), size)).zero();
  // Stacks are independent, so one's sum over ranks can overlap the next one's projection.
  const int backs = world.size() > 1 && system.plan().stacks() > 1 ? 2 : 1;
  for (int i = 0; i < backs; ++i) backs_.emplace_back(memory, "pet::objective::back", size);
  if (world.size() > 1 && place() == Place::device && !options_.gpu_aware_mpi)
    message_ = {Memory::pinned, "pet::objective::message", size};
  if (system.parts().size() > 1) {
    host_back_ = {Memory::pinned, "pet::objective::host_back", size};
    host_image_ = {Memory::pinned, "pet::objective::host_image", size};
    other_back_ = {memory, "pet::objective::other_back", size};
  }
  if (options_.resolution_fwhm_mm == Point{}) return;
  resolution_ =
      std::make_unique<Resolution>(Resolution{{space_, place()},
                                              {system.grid(), options_.resolution_fwhm_mm, place()},
                                              {memory, "pet::objective::plain", space_.columns()}});
  blurred_ = {memory, "pet::objective::blurred", size};
  blurred_.zero();
  for (const Array<float>& sharp : system.folded_sensitivities()) {
    blurred_sensitivities_.emplace_back(memory, "pet::objective::sensitivity", size).zero();
    blur(FoldKind::sum, sharp.span(), blurred_sensitivities_.back().span());
  }
}

const Grid& Objective::grid() const { return system_.grid(); }
Place Objective::place() const { return system_.place(); }
Index Objective::frames() const { return system_.plan().frames(); }
int Objective::subsets() const { return system_.plan().subsets(); }
void Objective::set_additive(const Measurement& data) { system_.set_additive(world_, data); }

Images Objective::zero_images(const char* label) const {
  Images images;
  for (int stack = 0; stack < system_.plan().stacks(); ++stack)
    images.emplace_back(memory_of(place()), label, space_.size()).zero();
  return images;
}

std::vector<float> Objective::support(Index frame) const {
  const auto sensitivity = system_.sensitivity(frame);
  const double least = options_.sensitivity_threshold > 0
                           ? options_.sensitivity_threshold * std::ranges::max(sensitivity)
                           : 0;
  std::vector<float> inside(sensitivity.size());
  for (std::size_t j = 0; j < inside.size(); ++j)
    inside[j] = sensitivity[j] > least && (options_.mask.empty() || options_.mask[j] > 0) ? 1 : 0;
  return inside;
}

double Objective::default_start(Index frame) const {
  const auto sensitivity = system_.sensitivity(frame);
  const std::vector<float> inside = support(frame);
  double sum = 0;
  for (std::size_t j = 0; j < inside.size(); ++j) sum += inside[j] * sensitivity[j];
  const System::Totals& totals = system_.totals(frame);
  return sum > 0 ? totals.counts / (totals.scale * sum) : 0;
}

void Objective::fold(std::span<const float> image, Index frame, Images& images) const {
  Array<float>& target = images[frame / space_.frames()];
  std::vector<float> lanes = target.to_vector();
  space_.fold(FoldKind::image, image, static_cast<int>(frame % space_.frames()), lanes);
  target.assign(lanes);
}

std::vector<float> Objective::unfolded(const Images& images) const {
  const Index voxels = space_.columns();
  std::vector<float> result(frames() * voxels);
  std::vector<float> lanes;
  for (Index frame = 0; frame < frames(); ++frame) {
    const auto slot = static_cast<int>(frame % space_.frames());
    if (slot == 0) lanes = images[frame / space_.frames()].to_vector();
    space_.unfold(FoldKind::image, lanes, slot, std::span(result).subspan(frame * voxels, voxels));
  }
  return result;
}

void Objective::blur(FoldKind kind, std::span<const float> from, std::span<float> to) const {
  const auto plain = resolution_->plain.span();
  for (int frame = 0; frame < space_.frames(); ++frame) {
    resolution_->folding.unfold(kind, from, frame, plain);
    resolution_->blur.apply(plain);
    resolution_->folding.fold(kind, plain, frame, to);
  }
}

double Objective::step(Index frame) const {
  const auto& filled = options_.filled_subsets;
  return frame < std::ssize(filled) ? std::min(1.0, static_cast<double>(filled[frame]) / subsets())
                                    : 1;
}

Sensitivity Objective::sensitivity(int stack, int subset) const {
  OctetSums steps{};
  for (int i = 0; i < 8; ++i)
    steps[i] = step(Index{stack} * space_.frames() + i % space_.lanes() / space_.mirrors());
  const auto& [image, shares] = system_.share(stack, subset);
  return {(resolution_ ? blurred_sensitivities_ : system_.folded_sensitivities())[image].span(),
          shares, steps};
}

FoldedImage Objective::folded(const Array<float>& image) const {
  return {system_.place(), space_.lanes(), fixed_by_.span(), image.span()};
}

std::span<const float> Objective::prepare(const Array<float>& image) {
  if (resolution_) blur(FoldKind::image, image.span(), blurred_.span());
  const Array<float>& seen = resolution_ ? blurred_ : image;
  if (system_.parts().size() > 1) {
    host_image_.assign(seen);
    fence(Place::device);
  }
  return seen.span();
}

void Objective::project(const Images& images, int stack, int subset, Probe& probe) {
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

void Objective::back_project_ratios(const Images& images, int subset, Probe& probe,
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

void Objective::add_to_frames(int stack, const OctetSums& sums, double factor,
                              std::vector<double>& totals) const {
  for (int i = 0; i < 8; ++i) {
    const Index frame = Index{stack} * space_.frames() + i % space_.lanes() / space_.mirrors();
    if (frame < std::ssize(totals)) totals[frame] += factor * sums[i];
  }
}

/// The means of all rows, held or not, add up to s . x plus the additive terms.
std::vector<double> Objective::collect() {
  std::vector<double> totals(frames());
  for (int stack = 0; stack < std::ssize(tallies_); ++stack) {
    for (const System::Part& part : system_.parts())
      add_to_frames(stack, sum_octets(part.projector->place(), system_.log_terms(part, stack)), 1,
                    totals);
    if (world_.is_root())
      add_to_frames(stack, sum_octets(system_.place(), tally(stack)), -1 / back_gain, totals);
    tallies_[stack].zero();
  }
  world_.sum(totals);
  for (Index frame = 0; frame < std::ssize(totals); ++frame)
    totals[frame] += system_.totals(frame).fixed_likelihood;
  return totals;
}

std::vector<double> Objective::evaluate(const Images& images) {
  for (int stack = 0; stack < std::ssize(images); ++stack) {
    const auto image = prepare(images[stack]);
    for (int subset = 0; subset < system_.plan().subsets(); ++subset) {
      const int group = system_.plan().group(stack, subset);
      for (const System::Part& part : system_.parts()) {
        Projector& projector = *part.projector;
        const Array<float> sums(memory_of(projector.place()), "pet::objective::sums",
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
