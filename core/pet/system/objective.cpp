#include "core/pet/system/objective.hpp"

#include "core/device/runtime.hpp"
#include "core/pet/system/system.hpp"

namespace recko::pet {

Objective::Objective(const Communicator& world, System& system, Options options)
    : world_(world),
      system_(system),
      space_(system.space()),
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
  for (int stack = 0; stack < system.stacks(); ++stack)
    tallies_.emplace_back(memory, "pet::objective::tally", tally_size(place(), size)).zero();
  // Stacks are independent, so one's sum over ranks can overlap the next one's projection.
  const int backs = world.size() > 1 && system.stacks() > 1 ? 2 : 1;
  for (int i = 0; i < backs; ++i) backs_.emplace_back(memory, "pet::objective::back", size);
  for (int i = 0; i < backs; ++i) sums_.emplace_back(world, place(), size, options_.gpu_aware_mpi);
  if (!options_.anatomy.empty() && options_.kernel_fwhm_mm == 0)
    likeness_ = {grid(), options_.anatomy, 1, options_.neighbours, place()};
  ImageModel model = make_model();
  options_.anatomy = std::vector<float>();
  if (model.is_identity()) return;
  resolution_ = std::make_unique<Resolution>(Resolution{
      {space_, place()}, std::move(model), {memory, "pet::objective::plain", space_.columns()}});
  blurred_ = {memory, "pet::objective::blurred", size};
  blurred_.zero();
  for (const Array<float>& sharp : system.folded_sensitivities()) {
    blurred_sensitivities_.emplace_back(memory, "pet::objective::sensitivity", size).zero();
    blur(FoldKind::sum, sharp.span(), blurred_sensitivities_.back().span());
  }
}

ImageModel Objective::make_model() const {
  ImageModel model;
  if (options_.resolution_fwhm_mm != Point{})
    model.blur.emplace(grid(), options_.resolution_fwhm_mm, place());
  if (!options_.resolution.empty())
    model.varying_blur.emplace(grid(), options_.resolution, place());
  if (options_.kernel_fwhm_mm == 0) return model;
  std::vector<float> seen = support(0);
  for (Index frame = 1; frame < system_.sensitivity_frames(); ++frame)
    std::ranges::transform(seen, support(frame), seen.begin(), std::ranges::max);
  model.kernel.emplace(
      grid(),
      Likeness(grid(), options_.anatomy, AnatomyKernel::reach, options_.neighbours, place()),
      options_.kernel_fwhm_mm, seen, place());
  return model;
}

const Grid& Objective::grid() const { return system_.grid(); }
Place Objective::place() const { return system_.place(); }
Index Objective::frames() const { return system_.frames(); }
int Objective::subsets() const { return system_.subsets(); }

Images Objective::zero_images(const char* label) const {
  Images images;
  for (int stack = 0; stack < system_.stacks(); ++stack)
    images.emplace_back(memory_of(place()), label, space_.size()).zero();
  return images;
}

double Objective::threshold(Index frame) const {
  return options_.sensitivity_threshold > 0
             ? options_.sensitivity_threshold * std::ranges::max(system_.sensitivity(frame))
             : 0;
}

std::vector<float> Objective::support(Index frame) const {
  const auto sensitivity = system_.sensitivity(frame);
  const double least = threshold(frame);
  std::vector<float> inside(sensitivity.size());
  for_each_range("pet::objective::support", std::ssize(inside), [&](Index begin, Index end) {
    for (Index j = begin; j < end; ++j) inside[j] = is_supported(j, sensitivity[j], least) ? 1 : 0;
  });
  return inside;
}

double Objective::default_start(Index frame) const {
  const auto sensitivity = system_.sensitivity(frame);
  const double least = threshold(frame);
  double sum = 0;
  for (std::size_t j = 0; j < sensitivity.size(); ++j)
    sum += is_supported(j, sensitivity[j], least) ? sensitivity[j] : 0;
  const System::Totals& totals = system_.totals(frame);
  return sum > 0 ? totals.counts / (totals.scale * sum) : 0;
}

void Objective::fold(std::span<const float> image, Index frame, Images& images) const {
  Array<float>& target = images[frame / space_.frames()];
  std::vector<float> lanes =
      space_.frames() > 1 ? target.to_vector() : std::vector<float>(target.size());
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

std::vector<float> Objective::activities(const Images& images) const {
  std::vector<float> result = unfolded(images);
  if (!resolution_) return result;
  const std::optional<AnatomyKernel>& kernel = resolution_->model.kernel;
  if (!kernel) return result;
  Array<float>& plain = resolution_->plain;
  for (float* frame = result.data(); frame < result.data() + result.size(); frame += plain.size()) {
    plain.assign(std::span(frame, plain.size()));
    kernel->apply(plain.span(), false);
    copy_bytes(Memory::host, frame, plain.memory(), plain.data(), plain.bytes());
  }
  return result;
}

void Objective::differentiate(std::span<const float> image, std::span<float> gradient,
                              std::span<float> curvature) const {
  if (prior().beta > 0)
    differentiate_prior(place(), prior(), grid(), kappa_.span(), likeness_, image, gradient,
                        curvature);
}

void Objective::blur(FoldKind kind, std::span<const float> from, std::span<float> to) const {
  const auto plain = resolution_->plain.span();
  for (int frame = 0; frame < space_.frames(); ++frame) {
    resolution_->folding.unfold(kind, from, frame, plain);
    resolution_->model.apply(plain, kind == FoldKind::sum);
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
  return (resolution_ ? blurred_ : image).span();
}

void Objective::project(const Images& images, int stack, int subset, Probe& probe) {
  const auto back = backs_[stack % backs_.size()].span();
  const auto note_ready = [&](Index end) {
    if (world_.size() > 1) sums_[stack % sums_.size()].note_ready(back, end);
  };
  probe.on_ready = note_ready;
  system_.round_trip(stack, subset, prepare(images[stack]), back, probe);
  probe.on_ready = nullptr;
  note_ready(std::ssize(back));
}

void Objective::back_project_ratios(const Images& images, int subset, Probe& probe,
                                    const Consumer& consume) {
  const int stacks = system_.stacks();
  const bool overlapped = backs_.size() > 1;
  for (int stack = 0; stack < stacks; ++stack) {
    Array<float>& back = backs_[stack % backs_.size()];
    if (stack == 0 || !overlapped) project(images, stack, subset, probe);
    if (overlapped && stack + 1 < stacks) project(images, stack + 1, subset, probe);
    if (world_.size() > 1) sums_[stack % sums_.size()].finish(back.span());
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
    add_to_frames(stack, system_.log_terms(stack), 1, totals);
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
    for (int subset = 0; subset < system_.subsets(); ++subset) {
      system_.forward(stack, subset, image);
      update_image(folded(images[stack]), {}, sensitivity(stack, subset), 1, tally(stack));
    }
  }
  return collect();
}

}  // namespace recko::pet
