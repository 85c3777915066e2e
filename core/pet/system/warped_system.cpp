#include "core/pet/system/warped_system.hpp"

#include <numeric>

namespace recko::pet {

WarpedSystem::WarpedSystem(std::unique_ptr<System> frames, const Motion& motion)
    : System(frames->grid(), frames->frames() / motion.frames_in_image, frames->subsets()),
      inner_(std::move(frames)),
      in_image_(static_cast<int>(motion.frames_in_image)),
      plain_(matrix_free_space(grid_.shape, {0}, 1)),
      folding_(inner_->space(), inner_->place()),
      moved_(memory_of(inner_->place()), "pet::warped::moved", grid_.voxels()),
      image_(moved_.memory(), "pet::warped::image", inner_->space().size()),
      back_(moved_.memory(), "pet::warped::back", image_.size()) {
  space_ = &plain_;
  place_ = inner_->place();
  image_.zero();
  const Index warps = motion.fields.empty() ? inner_->frames() : std::ssize(motion.fields);
  for (Index frame = 0; frame < warps; ++frame)
    warps_.push_back(motion.warp(frame, place_, {grid_, grid_, true}));
  for (int stack = 0; stack < stacks(); ++stack) {
    Totals& sums = totals_[stack] = {0, 0, 0, 0};
    for (int frame = stack * in_image_; frame < (stack + 1) * in_image_; ++frame) {
      const Totals& own = inner_->totals(frame);
      sums = {sums.counts + own.counts, sums.unexplained_counts + own.unexplained_counts,
              sums.fixed_likelihood + own.fixed_likelihood, sums.scale + own.scale};
    }
    add_sensitivity(stack);
  }
  require_sensitivity();
}

double WarpedSystem::images_needed(const Motion& motion, Index frames, int subsets) {
  const Index images = frames / motion.frames_in_image;
  return static_cast<double>(7 + 4 * std::ssize(motion.fields) + images * (subsets + 1));
}

// Where the subsets of the frames share a sensitivity, so do the image's.
void WarpedSystem::add_sensitivity(int stack) {
  const int first = stack * in_image_;
  const bool is_shared = inner_->share(first, 0).image == inner_->share(first, subsets_ - 1).image;
  const double scale = totals_[stack].scale;
  sensitivity_.resize(sensitivity_.size() + grid_.voxels());
  const auto whole = std::span(sensitivity_).last(grid_.voxels());
  for (int subset = 0; subset < (is_shared ? 1 : subsets_); ++subset) {
    Array<float>& sum =
        folded_.emplace_back(moved_.memory(), "pet::system::sensitivity", plain_.size());
    sum.zero();
    for (int frame = first; frame < first + in_image_; ++frame) {
      const auto& [image, shares] = inner_->share(frame, subset);
      add_pulled(frame, inner_->folded_sensitivities()[image].span(),
                 (is_shared ? inner_->totals(frame).scale : shares[0]) / scale, sum.span());
    }
    std::ranges::transform(whole, sum.to_vector(), whole.begin(), [](float total, float more) {
      return total + more / static_cast<float>(back_gain);
    });
  }
  for (int subset = 0; subset < subsets_; ++subset) {
    double part = 0;
    for (int frame = first; frame < first + in_image_; ++frame)
      part += inner_->share(frame, subset).shares[0];
    SensitivityShare& own = shares_.emplace_back();
    own.image = std::ssize(folded_) - (is_shared ? 1 : subsets_ - subset);
    own.shares.fill(is_shared ? part : scale);
  }
}

std::span<const float> WarpedSystem::warped(int frame, std::span<const float> image) const {
  warp(frame).push(image, moved_.span());
  folding_.fold(FoldKind::image, moved_.span(), 0, image_.span());
  return image_.span();
}

void WarpedSystem::add_pulled(int frame, std::span<const float> folded, double factor,
                              std::span<float> to) const {
  folding_.unfold(FoldKind::sum, folded, 0, moved_.span());
  warp(frame).add_pulled(moved_.span(), static_cast<float>(factor), to);
}

void WarpedSystem::round_trip(int stack, int subset, std::span<const float> image,
                              std::span<float> back, Probe& probe) {
  probe.on_ready = nullptr;
  zero_bytes(moved_.memory(), back.data(), static_cast<Index>(back.size_bytes()));
  for (int frame = stack * in_image_; frame < (stack + 1) * in_image_; ++frame) {
    inner_->round_trip(frame, subset, warped(frame, image), back_.span(), probe);
    add_pulled(frame, back_.span(), 1, back);
  }
}

void WarpedSystem::forward(int stack, int subset, std::span<const float> image) {
  for (int frame = stack * in_image_; frame < (stack + 1) * in_image_; ++frame)
    inner_->forward(frame, subset, warped(frame, image));
}

OctetSums WarpedSystem::log_terms(int stack) const {
  double sum = 0;
  for (int frame = stack * in_image_; frame < (stack + 1) * in_image_; ++frame) {
    const OctetSums own = inner_->log_terms(frame);
    sum = std::accumulate(own.begin(), own.end(), sum);
  }
  return {sum};
}

}  // namespace recko::pet
