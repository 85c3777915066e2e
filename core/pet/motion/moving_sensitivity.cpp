#include "core/pet/motion/moving_sensitivity.hpp"

#include <utility>

#include "core/base/error.hpp"
#include "core/pet/motion/survival.hpp"

namespace recko::pet {
namespace {

/// Poses are typically within this angle of their reference, in radians as the crystals see it. At
/// that tilt, the survival from the middle of a trunk is 1% off.
constexpr double reference_angle = 0.1;
constexpr Index most_references = 16;

/// All that the image ever covers, as far as the crystals reach.
Field field_swept(const Field& image, const Motion& motion, const PairLines& lines) {
  const Point travel = motion.travel_mm(image.grid);
  const double spread = std::max(lines.line_spacing_mm(), lines.axial_spacing_mm(0));
  Point margin{};
  for (const LineEnd& end : lines.ends()) {
    for (int axis = 0; axis < 3; ++axis) {
      const double beyond =
          std::abs(end.point[axis] - image.grid.middle(axis)) - image.grid.extent(axis) / 2;
      margin[axis] = std::max(margin[axis], std::min(beyond + spread, travel[axis]));
    }
  }
  return {grown(image.grid, margin),
          image.radius_mm + std::hypot(travel[0], travel[1]) + norm(image.grid.voxel_mm)};
}

}  // namespace

MovingSensitivity::MovingSensitivity(const Communicator& world, const PairModel& model,
                                     const Motion* motion, const ModelMaker& make)
    : world_(world),
      motion_(motion),
      map_(model.map),
      image_{model.projection.grid, 1e7},
      model_(std::make_unique<PairModel>(model)),
      gauge_{PoseGauge::of(image_.grid).centre_mm, model.lines.bore_radius_mm()} {
  if (motion == nullptr) return;
  if (map_ != nullptr) sums_ = std::max<Index>(1, std::ssize(motion->fields));
  if (!moves_lines()) return;
  image_.radius_mm = rays_of(model.projection.matrix)->fov_radius_mm();
  const Field swept = field_swept(image_, *motion, model.lines);
  if (!swept.grid.valid()) fail(Status::data, "the poses sweep the image over too many voxels");
  wider_ = make(swept);
  model_ = std::make_unique<PairModel>(
      PairModel{{*wider_, &model.lines, swept.grid, model.projection.use_mirrors},
                model.lines,
                model.solid_angle,
                model.has_one_ray,
                model.efficiencies,
                model.tables});
  std::vector<WeightedPose> all;
  for (const auto& poses : motion->stays) all.insert(all.end(), poses.begin(), poses.end());
  references_ = gauge_.clustered(std::move(all), reference_angle * gauge_.radius_mm,
                                 map_ != nullptr ? most_references : 1);
  if (map_ != nullptr) sums_ += std::ssize(references_);
}

void MovingSensitivity::begin_sum() {
  PairModel model = *model_;
  if (moves_lines() && sums_done_ > 0) {
    moved_ = moved_map(*map_, std::array{WeightedPose{references_[sums_done_ - 1].pose, 1}});
    model.map = &moved_;
  } else if (map_ != nullptr && motion_ != nullptr && !motion_->fields.empty()) {
    moved_ = motion_->map_in(sums_done_, *map_);
    model.map = &moved_;
  }
  sum_ = std::make_unique<PairSensitivity>(world_, model);
}

void MovingSensitivity::add_portion() {
  if (sum_ == nullptr) begin_sum();
  sum_->add_portion();
  if (sum_->portions_done() < sum_->portions()) return;
  std::vector<float> image = std::exchange(sum_, nullptr)->finish();
  const Index number = sums_done_++;
  if (!moves_lines()) {
    if (number == 0) return totals_.swap(image);
    totals_.insert(totals_.end(), image.begin(), image.end());
  } else if (number > 0) {
    add_poses(number - 1, image);
  } else {
    bare_ = {memory_of(best_place()), "pet::motion::bare", image};
    if (map_ == nullptr) add_poses(0, {});
  }
}

void MovingSensitivity::add_poses(Index reference, std::span<const float> attenuated) {
  const Profiled region("pet::motion::sensitivity");
  const Place place = best_place();
  const Warp::Grids grids{image_.grid, model_->projection.grid};
  std::optional<Survival> survival;
  if (map_ != nullptr)
    survival.emplace(place, grids, references_[reference].pose, bare_.span(), attenuated, *map_);
  const auto is_near = [&](const WeightedPose& stay) {
    const auto distance = [&](const auto& other) { return gauge_.distance(other.pose, stay.pose); };
    return std::ranges::min_element(references_, {}, distance) - references_.begin() == reference;
  };
  Array<float> own(memory_of(place), "pet::motion::sensitivity", image_.grid.voxels());
  Array<float> total(memory_of(place), "pet::motion::sensitivity", own.size());
  totals_.resize(motion_->stays.size() * own.size());
  for (Index frame = 0; frame < std::ssize(motion_->stays); ++frame) {
    std::vector<WeightedPose> poses;
    std::ranges::copy_if(motion_->stays[frame], std::back_inserter(poses), is_near);
    if (poses.empty()) continue;
    own.zero();
    Warp(place, grids, poses).add_pulled(bare_.span(), 1, own.span());
    const auto kept = std::span(totals_).subspan(frame * own.size(), own.size());
    reference == 0 ? total.zero() : total.assign(kept);
    add_surviving(place, image_, survival ? &*survival : nullptr, own.span(), total.span());
    copy_bytes(Memory::host, kept.data(), total.memory(), total.data(), total.bytes());
  }
}

MovingSensitivity::State MovingSensitivity::state() const {
  return {sums_done_, sum_ ? sum_->portions_done() : 0,
          sum_ ? sum_->partial() : std::vector<float>(), bare_.to_vector(), totals_};
}

void MovingSensitivity::resume(const State& state) {
  sums_done_ = state.sums_done;
  bare_ = {memory_of(best_place()), "pet::motion::bare", state.bare};
  totals_ = state.totals;
  if (state.portions_done == 0) return;
  begin_sum();
  sum_->resume(state.portions_done, state.partial);
}

std::vector<float> MovingSensitivity::finish() {
  while (!is_done()) add_portion();
  if (moves_lines()) world_.broadcast(totals_);
  return std::move(totals_);
}

std::array<double, 2> MovingSensitivity::bytes_needed(bool gpu) const {
  PairModel model = *model_;
  model.map = map_;
  std::array bytes = PairSensitivity::bytes_needed(model, gpu);
  const double image = 4 * static_cast<double>(image_.grid.voxels());
  bytes[0] += image * static_cast<double>(moves_lines() ? std::ssize(motion_->stays) : sums_ - 1);
  if (moves_lines()) bytes[gpu ? 1 : 0] += 8 * static_cast<double>(model.projection.grid.voxels());
  return bytes;
}

}  // namespace recko::pet
