#include "core/pet/motion/pose_tracker.hpp"

#include "core/base/progress.hpp"
#include "core/pet/motion/registration.hpp"

namespace recko::pet {
namespace {

/// The place of the middle of the activity, and the axis of the turn.
using PoseNumbers = std::array<double, 6>;

PoseNumbers numbers_of(const Pose& pose, const Point& centre) {
  const auto [x, y, z] = pose(centre);
  const auto [a, b, c] = pose.axis();
  return {x, y, z, a, b, c};
}

Pose pose_from(const PoseNumbers& n, const Point& centre) {
  return Pose::about({n[3], n[4], n[5]}).taking(centre, {n[0], n[1], n[2]});
}

/// Follows the subject from one frame to the next. The two halves of a frame's events are
/// registered apart, so that their difference shows the error.
class FrameFollower {
 public:
  FrameFollower(Place place, const EventRays& rays, std::span<const float> sensitivity,
                std::span<const float> weights)
      : place_(place),
        rays_(rays),
        tracer_(make_event_tracer(place, rays)),
        rough_(place, rays.grid, weights, 5 * rays.grid.voxel_mm[0]),
        fine_(place, rays.grid, weights, 2 * rays.grid.voxel_mm[0]),
        back_(memory_of(place), "pet::tracker::back", round_up(rays.grid.voxels(), 8)) {
    const float least = 0.01F * std::ranges::max(sensitivity);
    std::vector<float> inverse(sensitivity.size());
    std::ranges::transform(sensitivity, inverse.begin(),
                           [&](float own) { return own > least ? least / own : 0; });
    inverse_ = {memory_of(place), "pet::tracker::inverse", inverse};
  }

  std::array<Pose, 2> follow(const ShortFrame& frame) {
    const Array<PackedEvent> events(memory_of(place_), "pet::tracker::events", frame.events);
    const std::size_t half = frame.events.size() / 2;
    std::array<Array<float>, 2> rough;
    std::array<Array<float>, 2> fine;
    for (std::size_t k = 0; k < 2; ++k) {
      const Array<float> image = image_of(events.span().subspan(k * half, half));
      rough[k] = rough_.smoothed(image.span());
      fine[k] = fine_.smoothed(image.span());
    }
    const Point centre = rough_.centre_of(rough[0]);
    std::array<Pose, 2> poses{};
    if (has_begun_) {
      last_.shift_mm = moved(last_.shift_mm, 1, difference(centre, last_centre_));
      for (int k = 0; k < 2; ++k)
        poses[k] = fine_.pose_of(fine[k], rough_.pose_of(rough[k], last_));
    }
    // The mean forgets, so that it follows a tracer that spreads.
    for (int k = 0; k < 2; ++k) {
      rough_.learn(rough[k], poses[k], 0.97F);
      fine_.learn(fine[k], poses[k], 0.97F);
    }
    has_begun_ = true;
    last_ = poses[0];
    last_centre_ = centre;
    return poses;
  }

  const Point& centre_mm() const { return fine_.centre_mm(); }

 private:
  /// By MLEM. Its scale is that of one event, so frames are alike whatever their counts.
  Array<float> image_of(std::span<const PackedEvent> events) {
    Array<float> image(back_.memory(), "pet::tracker::image",
                       std::vector<float>(rays_.grid.voxels(), 1));
    const auto count = static_cast<double>(events.size());
    for (int pass = 0; pass < (rays_.tof != nullptr ? 4 : 8); ++pass) {
      tracer_->load(image.span(), count);
      tracer_->round_trip(events, {}, true);
      tracer_->take_back(1e4 / count, back_.span());
      multiply_images(place_, 1, image.span(), back_.span(), image.span());
      multiply_images(place_, 1, image.span(), inverse_.span(), image.span());
    }
    fence(place_);
    return image;
  }

  Place place_;
  EventRays rays_;
  std::unique_ptr<EventTracer> tracer_;
  Registration rough_;
  Registration fine_;
  Array<float> inverse_;
  Array<float> back_;
  bool has_begun_ = false;
  Pose last_;
  Point last_centre_{};
};

/// Averages each pose with those of its neighbours that agree with it within their errors. That
/// quiets a subject at rest, and leaves a sudden move sharp.
std::vector<PoseNumbers> quieted(std::span<const PoseNumbers> poses, std::span<const double> counts,
                                 const PoseNumbers& variance_of_one) {
  constexpr Index reach = 8;
  std::vector<PoseNumbers> result(poses.size());
  for (Index k = 0; k < std::ssize(poses); ++k) {
    double total = 0;
    for (Index j = std::max<Index>(0, k - reach); j <= k + reach && j < std::ssize(poses); ++j) {
      double chi_square = 0;
      for (int i = 0; i < 6; ++i)
        chi_square += std::pow(poses[j][i] - poses[k][i], 2) /
                      (variance_of_one[i] * (1 / counts[j] + 1 / counts[k]) + 1e-18);
      const double weight = counts[j] * std::exp(-std::pow(chi_square / 20, 2));
      for (int i = 0; i < 6; ++i) result[k][i] += weight * poses[j][i];
      total += weight;
    }
    for (double& number : result[k]) number /= total;
  }
  return result;
}

}  // namespace

TrackedPoses track_poses(Place place, const EventRays& rays, std::span<const float> sensitivity,
                         const Field& rigid, std::span<const ShortFrame> frames, Index reference) {
  const Profiled region("pet::motion::track");
  const Index size = std::ssize(frames);
  std::vector<std::array<Pose, 2>> halves(size);
  std::vector weights(sensitivity.begin(), sensitivity.end());
  for (Index j = 0; j < rays.grid.voxels(); ++j)
    weights[j] *= rigid.holds(rays.grid.centre(rays.grid.indices(j))) ? 1 : 0;
  Point centre{};
  Index done = 0;
  for (const Index way : {1, -1}) {
    if (reference + way < 0 || reference + way >= size) continue;
    FrameFollower follower(place, rays, sensitivity, weights);
    for (Index k = reference; k >= 0 && k < size; k += way) {
      halves[k] = follower.follow(frames[k]);
      Progress::note("estimating the poses", done++, size + 1);
    }
    centre = follower.centre_mm();
  }
  std::vector<PoseNumbers> poses(size);
  std::vector<double> counts(size);
  PoseNumbers variance_of_one{};
  for (Index k = 0; k < size; ++k) {
    const PoseNumbers a = numbers_of(halves[k][0], centre);
    const PoseNumbers b = numbers_of(halves[k][1], centre);
    counts[k] = static_cast<double>(frames[k].events.size());
    for (int i = 0; i < 6; ++i) {
      poses[k][i] = (a[i] + b[i]) / 2;
      variance_of_one[i] +=
          counts[k] * std::pow((a[i] - b[i]) / 2, 2) / static_cast<double>(size - 1);
    }
  }
  TrackedPoses tracked;
  for (int axis = 0; axis < 3; ++axis) {
    tracked.error_mm[axis] = std::sqrt(variance_of_one[axis] / counts[reference]);
    tracked.error_rad[axis] = std::sqrt(variance_of_one[3 + axis] / counts[reference]);
    if (tracked.error_rad[axis] <= TrackedPoses::most_error_rad) continue;
    for (PoseNumbers& pose : poses) pose[3 + axis] = 0;
  }
  poses = quieted(poses, counts, variance_of_one);
  const Pose undo = pose_from(poses[reference], centre).inverse();
  for (Index k = 0; k < size; ++k)
    tracked.table.add(frames[k].start_s,
                      k == reference ? Pose() : pose_from(poses[k], centre).after(undo));
  return tracked;
}

}  // namespace recko::pet
