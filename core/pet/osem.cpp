#include "core/pet/osem.hpp"

#include <numeric>

#include "core/base/error.hpp"

namespace recko::pet {

Osem::Osem(const Communicator& world, const System& system, const Options& options)
    : world_(world), system_(system), space_(system.plan().space()), options_(options) {
  const Memory memory = memory_of(system.place());
  const Index size = space_.size();
  fixed_by_ = {memory, "pet::osem::fixed_by", space_.fixed_by()};
  for (int pass = 0; pass < system.plan().passes(); ++pass) {
    images_.emplace_back(memory, "pet::osem::image", size).zero();
    if (options.measure_change) previous_.emplace_back(memory, "pet::osem::previous", size);
    tallies_.emplace_back(memory, "pet::osem::tally", tally_size(system.place(), size)).zero();
  }
  // Passes are independent, so one's sum over ranks can overlap the next one's projection.
  const int backs = world.size() > 1 && system.plan().passes() > 1 ? 2 : 1;
  for (int i = 0; i < backs; ++i) backs_.emplace_back(memory, "pet::osem::back", size);
  if (world.size() > 1 && system.place() == Place::device && !options.gpu_aware_mpi) {
    message_ = {Memory::pinned, "pet::osem::message", size};
  }
  const bool split = system.parts().size() > 1;
  if (split) {
    host_back_ = {Memory::pinned, "pet::osem::host_back", size};
    host_image_ = {Memory::pinned, "pet::osem::host_image", size};
    other_back_ = {memory, "pet::osem::other_back", size};
  }
}

double Osem::default_start(Index frame) const {
  const auto sensitivity = system_.sensitivity(frame);
  const double sum = std::accumulate(sensitivity.begin(), sensitivity.end(), 0.0);
  return sum > 0 ? system_.totals(frame).counts / sum : 0;
}

void Osem::set_image(Index frame, std::span<const float> image) {
  const auto sensitivity = system_.sensitivity(frame);
  std::vector<float> seen(image.size());
  for (std::size_t j = 0; j < seen.size(); ++j) seen[j] = sensitivity[j] > 0 ? image[j] : 0;
  Array<float>& target = images_[frame / space_.frames()];
  std::vector<float> lanes = target.to_vector();
  space_.fold(seen, static_cast<int>(frame % space_.frames()), lanes);
  target.assign(lanes);
}

std::vector<float> Osem::images() const {
  const Index voxels = space_.columns();
  std::vector<float> result(system_.plan().frames() * voxels);
  std::vector<float> lanes;
  for (Index frame = 0; frame < system_.plan().frames(); ++frame) {
    const auto slot = static_cast<int>(frame % space_.frames());
    if (slot == 0) lanes = images_[frame / space_.frames()].to_vector();
    space_.unfold(lanes, slot, std::span(result).subspan(frame * voxels, voxels));
  }
  return result;
}

FoldedImage Osem::folded(int pass) const {
  return {system_.place(), space_.lanes(), fixed_by_.span(), images_[pass].span()};
}

std::span<const float> Osem::image_for(const System::Part& part, int pass) const {
  return &part == system_.parts().data() ? images_[pass].span() : host_image_.span();
}

void Osem::fetch_image_for_host(int pass) {
  if (system_.parts().size() == 1) return;
  host_image_.assign(images_[pass]);
  fence(Place::device);
}

void Osem::back_project_ratios(int pass, int subset, Probe& probe) {
  const auto& parts = system_.parts();
  const auto back = backs_[pass % backs_.size()].span();
  fetch_image_for_host(pass);
  // The GPU's kernels are only queued, so it works while the host's threads do.
  for (const System::Part& part : parts) {
    Probe idle;
    part.layout->round_trip(subset, image_for(part, pass), part.rule(space_.lanes(), pass, subset),
                            &part == parts.data() ? back : host_back_.span(),
                            &part == &parts.back() ? probe : idle);
  }
  if (parts.size() > 1) {
    other_back_.assign(host_back_);
    add_images(system_.place(), other_back_.span(), back);
  }
}

void Osem::update_with_subset(int subset, Probe& probe) {
  const int passes = system_.plan().passes();
  const bool overlapped = backs_.size() > 1;
  for (int pass = 0; pass < passes; ++pass) {
    Array<float>& back = backs_[pass % backs_.size()];
    if (pass == 0 || !overlapped) back_project_ratios(pass, subset, probe);
    if (world_.size() > 1) {
      const bool staged = message_.size() > 0;
      if (staged) message_.assign(back);
      fence(system_.place());
      if (overlapped && pass + 1 < passes) back_project_ratios(pass + 1, subset, probe);
      world_.sum(staged ? message_.span() : back.span());
      if (staged) back.assign(message_);
    }
    probe.mark(system_.place(), Phase::reduce);
    update_image(folded(pass), back.span(), system_.subset_sensitivity(pass, subset),
                 options_.zero_unseen ? 0 : 1, tallies_[pass].span());
    probe.mark(system_.place(), Phase::update);
  }
}

void Osem::add_to_frames(int pass, const OctetSums& sums, double factor,
                         std::vector<double>& frames) const {
  for (int i = 0; i < 8; ++i) {
    const Index frame = Index{pass} * space_.frames() + i % space_.lanes() / space_.mirrors();
    if (frame < std::ssize(frames)) frames[frame] += factor * sums[i];
  }
}

/// The means of all rows, held or not, add up to s . x plus the additive terms.
std::vector<double> Osem::collect_likelihood() {
  std::vector<double> frames(system_.plan().frames());
  for (int pass = 0; pass < std::ssize(images_); ++pass) {
    for (const System::Part& part : system_.parts()) {
      add_to_frames(pass, sum_octets(part.layout->place(), part.terms(pass)), 1, frames);
    }
    if (world_.is_root())
      add_to_frames(pass, sum_octets(system_.place(), tallies_[pass].span()), -1 / back_gain,
                    frames);
    tallies_[pass].zero();
  }
  world_.sum(frames);
  for (Index frame = 0; frame < std::ssize(frames); ++frame)
    frames[frame] += system_.totals(frame).fixed_likelihood;
  return frames;
}

Osem::Report Osem::iterate(PhaseTimes& times) {
  const Region region("pet::osem::iterate");
  const Stopwatch watch;
  const bool probed = iterations_ < 2 || iterations_ % 32 == 0;
  if (iterations_++ == 1) sample_ = {};  // The first iteration also loads the kernels.
  Probe probe(probed ? &sample_ : nullptr);

  const Index frames = system_.plan().frames();
  Report report{{}, std::vector<double>(frames), std::vector<double>(frames)};
  std::vector<double> norms(frames);
  for (int pass = 0; pass < std::ssize(previous_); ++pass) previous_[pass].assign(images_[pass]);
  for (int subset = 0; subset < system_.plan().shape().subsets; ++subset)
    update_with_subset(subset, probe);
  for (int pass = 0; pass < std::ssize(images_); ++pass) {
    add_to_frames(pass, sum_voxels(folded(pass), {}, 1), 1, report.image_sum);
    if (options_.measure_change) {
      add_to_frames(pass, sum_voxels(folded(pass), previous_[pass].span(), 2), 1, report.change);
      add_to_frames(pass, sum_voxels(folded(pass), {}, 2), 1, norms);
    }
  }
  report.log_likelihood = collect_likelihood();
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
  return report;
}

std::vector<double> Osem::log_likelihood(PhaseTimes& times) {
  const Region region("pet::osem::log_likelihood");
  const Stopwatch watch;
  for (int pass = 0; pass < std::ssize(images_); ++pass) {
    fetch_image_for_host(pass);
    for (int subset = 0; subset < system_.plan().shape().subsets; ++subset) {
      for (const System::Part& part : system_.parts()) {
        const Array<float> sums(memory_of(part.layout->place()), "pet::osem::sums",
                                std::ssize(part.layout->rows(subset)) * space_.lanes());
        part.layout->forward(subset, image_for(part, pass), sums.span());
        part.rule(space_.lanes(), pass, subset).apply_to_all(sums.span());
        fence(part.layout->place());
      }
      update_image(folded(pass), {}, system_.subset_sensitivity(pass, subset), 1,
                   tallies_[pass].span());
    }
  }
  std::vector<double> frames = collect_likelihood();
  times[Phase::forward] += watch.seconds();
  return frames;
}

}  // namespace recko::pet
