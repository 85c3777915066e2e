#include "core/pet/solvers/estimate.hpp"

#include <numeric>

#include "core/base/error.hpp"

namespace recko::pet {

Estimate::Estimate(Objective& objective, const Options& options)
    : objective_(objective),
      options_(options),
      images_(objective.zero_images("pet::estimate::image")),
      previous_(options.measure_change ? objective.zero_images("pet::estimate::previous")
                                       : Images()) {}

void Estimate::set_image(Index frame, std::span<const float> image) {
  std::vector<float> inside = objective_.support(frame);
  for (std::size_t j = 0; j < inside.size(); ++j) inside[j] = inside[j] > 0 ? image[j] : 0;
  objective_.fold(inside, frame, images_);
}

Estimate::Report Estimate::adopt(const std::vector<std::vector<float>>& images, PhaseTimes& times) {
  for (Index frame = 0; frame < objective_.frames(); ++frame) {
    std::vector<float> positive = images[frame];
    for (float& value : positive) value = std::max(value, 0.0F);
    set_image(frame, positive);
  }
  Report report{log_likelihood(times), {}, std::vector<double>(images.size(), 1)};
  for (Index frame = 0; frame < objective_.frames(); ++frame) {
    set_image(frame, images[frame]);
    const std::vector<float> inside = objective_.support(frame);
    report.image_sum.push_back(
        std::inner_product(inside.begin(), inside.end(), images[frame].begin(), 0.0));
  }
  return report;
}

Estimate::Report Estimate::iterate(Solver& solver, PhaseTimes& times) {
  const Profiled region("pet::estimate::iterate");
  const Stopwatch watch;
  // Timing each phase needs fences, so it is done only now and then.
  const bool probed = iterations_ < 2 || iterations_ % 32 == 0;
  if (iterations_++ == 1) sample_ = {};  // The first iteration also loads the kernels.
  Probe probe(probed ? &sample_ : nullptr);

  const Index frames = objective_.frames();
  Report report{{}, std::vector<double>(frames), std::vector<double>(frames)};
  std::vector<double> norms(frames);
  for (int stack = 0; stack < std::ssize(previous_); ++stack)
    previous_[stack].assign(images_[stack]);
  report.whole_step = solver.take_pass(images_, probe);
  for (int stack = 0; stack < std::ssize(images_); ++stack) {
    const FoldedImage image = objective_.folded(images_[stack]);
    objective_.add_to_frames(stack, sum_voxels(image, {}, 1), 1, report.image_sum);
    if (options_.measure_change) {
      objective_.add_to_frames(stack, sum_voxels(image, previous_[stack].span(), 2), 1,
                               report.change);
      objective_.add_to_frames(stack, sum_voxels(image, {}, 2), 1, norms);
    }
  }
  report.log_likelihood = objective_.collect();
  for (Index frame = 0; frame < frames; ++frame) {
    report.change[frame] = norms[frame] > 0 ? std::sqrt(report.change[frame] / norms[frame]) : 0;
    if (!std::isfinite(report.image_sum[frame] + report.log_likelihood[frame])) {
      fail(Status::numerical,
           "the image has left the range of single precision; check the units of the matrix, the "
           "multiplicative factors and the starting image");
    }
  }
  probe.mark(objective_.place(), Phase::update);
  times.add_shares(sample_, watch.seconds());
  if (options_.exact_likelihood) report.log_likelihood = log_likelihood(times);
  return report;
}

std::vector<double> Estimate::log_likelihood(PhaseTimes& times) {
  const Profiled region("pet::estimate::log_likelihood");
  const Stopwatch watch;
  std::vector<double> frames = objective_.evaluate(images_);
  times[Phase::forward] += watch.seconds();
  return frames;
}

}  // namespace recko::pet
