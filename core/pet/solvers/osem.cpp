#include "core/pet/solvers/osem.hpp"

#include "core/base/error.hpp"

namespace recko::pet {

Osem::Osem(const Communicator& world, const System& system, Options options)
    : system_(system),
      space_(system.plan().space()),
      likelihood_(world, system, options.resolution_fwhm_mm, options.gpu_aware_mpi),
      options_(std::move(options)) {
  const Memory memory = memory_of(system.place());
  for (int pass = 0; pass < system.plan().stacks(); ++pass) {
    images_.emplace_back(memory, "pet::osem::image", space_.size()).zero();
    if (options_.measure_change)
      previous_.emplace_back(memory, "pet::osem::previous", space_.size());
  }
}

std::vector<float> Osem::support(Index frame) const {
  const auto sensitivity = system_.sensitivity(frame);
  const double least = options_.sensitivity_threshold > 0
                           ? options_.sensitivity_threshold * std::ranges::max(sensitivity)
                           : 0;
  std::vector<float> inside(sensitivity.size());
  for (std::size_t j = 0; j < inside.size(); ++j)
    inside[j] = sensitivity[j] > least && (options_.mask.empty() || options_.mask[j] > 0) ? 1 : 0;
  return inside;
}

double Osem::default_start(Index frame) const {
  const auto sensitivity = system_.sensitivity(frame);
  const std::vector<float> inside = support(frame);
  double sum = 0;
  for (std::size_t j = 0; j < inside.size(); ++j) sum += inside[j] * sensitivity[j];
  const System::Totals& totals = system_.totals(frame);
  return sum > 0 ? totals.counts / (totals.scale * sum) : 0;
}

void Osem::set_image(Index frame, std::span<const float> image) {
  std::vector<float> inside = support(frame);
  for (std::size_t j = 0; j < inside.size(); ++j) inside[j] = inside[j] > 0 ? image[j] : 0;
  fold_into(images_, frame, inside);
}

void Osem::fold_into(Likelihood::Images& images, Index frame, std::span<const float> image) const {
  Array<float>& target = images[frame / space_.frames()];
  std::vector<float> lanes = target.to_vector();
  space_.fold(FoldKind::image, image, static_cast<int>(frame % space_.frames()), lanes);
  target.assign(lanes);
}

std::vector<float> Osem::unfolded(const Likelihood::Images& images) const {
  const Index voxels = space_.columns();
  std::vector<float> result(system_.plan().frames() * voxels);
  std::vector<float> lanes;
  for (Index frame = 0; frame < system_.plan().frames(); ++frame) {
    const auto slot = static_cast<int>(frame % space_.frames());
    if (slot == 0) lanes = images[frame / space_.frames()].to_vector();
    space_.unfold(FoldKind::image, lanes, slot, std::span(result).subspan(frame * voxels, voxels));
  }
  return result;
}

bool Osem::take_pass(Probe& probe) {
  for (int subset = 0; subset < system_.plan().subsets(); ++subset) {
    likelihood_.back_project_ratios(
        images_, subset, probe, [&](int pass, std::span<const float> back) {
          update_image(likelihood_.folded(images_[pass]), back,
                       likelihood_.sensitivity(pass, subset), options_.zero_unseen ? 0 : 1,
                       likelihood_.tally(pass));
        });
  }
  return true;
}

Osem::Report Osem::iterate(PhaseTimes& times) {
  const Profiled region("pet::osem::iterate");
  const Stopwatch watch;
  const bool probed = iterations_ < 2 || iterations_ % 32 == 0;
  if (iterations_++ == 1) sample_ = {};  // The first iteration also loads the kernels.
  Probe probe(probed ? &sample_ : nullptr);

  const Index frames = system_.plan().frames();
  Report report{{}, std::vector<double>(frames), std::vector<double>(frames)};
  std::vector<double> norms(frames);
  for (int pass = 0; pass < std::ssize(previous_); ++pass) previous_[pass].assign(images_[pass]);
  report.whole_step = take_pass(probe);
  for (int pass = 0; pass < std::ssize(images_); ++pass) {
    const FoldedImage image = likelihood_.folded(images_[pass]);
    likelihood_.add_to_frames(pass, sum_voxels(image, {}, 1), 1, report.image_sum);
    if (options_.measure_change) {
      likelihood_.add_to_frames(pass, sum_voxels(image, previous_[pass].span(), 2), 1,
                                report.change);
      likelihood_.add_to_frames(pass, sum_voxels(image, {}, 2), 1, norms);
    }
  }
  report.log_likelihood = likelihood_.collect();
  for (Index frame = 0; frame < frames; ++frame) {
    report.change[frame] = norms[frame] > 0 ? std::sqrt(report.change[frame] / norms[frame]) : 0;
    if (!std::isfinite(report.image_sum[frame] + report.log_likelihood[frame])) {
      fail(Status::numerical,
           "the image has left the range of single precision; check the units of the matrix, the "
           "multiplicative factors and the starting image");
    }
  }
  probe.mark(system_.place(), Phase::update);
  times.add_shares(sample_, watch.seconds());
  if (options_.exact_likelihood) report.log_likelihood = log_likelihood(times);
  return report;
}

std::vector<double> Osem::log_likelihood(PhaseTimes& times) {
  const Profiled region("pet::osem::log_likelihood");
  const Stopwatch watch;
  std::vector<double> frames = likelihood_.evaluate(images_);
  times[Phase::forward] += watch.seconds();
  return frames;
}

}  // namespace recko::pet
