#include "core/pet/sensitivity/pair_sensitivity.hpp"

#include "core/base/progress.hpp"

namespace recko::pet {
namespace {

/// With fewer pairs, following each takes only seconds.
bool is_large(const PairLines& lines) { return lines.crystals() > 8192; }

}  // namespace

PairSensitivity::PairSensitivity(const Communicator& world, const PairModel& model)
    : world_(world),
      sum_(is_large(model.lines) ? sum_by_columns(model, best_place()) : nullptr),
      portions_(std::clamp<Index>(model.lines.rows() >> 21, 1, 32)) {
  if (sum_ == nullptr) sum_ = sum_by_rays(model);
}

void PairSensitivity::add_portion() {
  const Profiled region("pet::sensitivity");
  sum_->add(done_++ * world_.size() + world_.rank(), portions_ * world_.size());
  Progress::note("summing the sensitivity", done_, portions_);
  if (world_.size() == 1) return;
  std::vector<float> image = sum_->image();
  world_.sum(image);
  resume(done_, image);
}

void PairSensitivity::resume(Index portions_done, std::span<const float> partial) {
  done_ = portions_done;
  world_.is_root() ? sum_->set_image(partial) : sum_->set_image(std::vector<float>(partial.size()));
}

std::vector<float> PairSensitivity::finish() {
  while (done_ < portions_) add_portion();
  std::vector<float> image = sum_->image();
  world_.broadcast(image);
  return image;
}

std::array<double, 2> PairSensitivity::bytes_needed(const PairModel& model, bool gpu) {
  const auto voxels = static_cast<double>(model.projection.grid.voxels());
  return (is_large(model.lines) ? bytes_for_columns(model, gpu) : std::nullopt)
      .value_or(std::array{(40 + 4.0 * host_threads()) * voxels, 0.0});
}

}  // namespace recko::pet
