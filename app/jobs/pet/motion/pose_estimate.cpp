#include <fmt/ranges.h>

#include "app/jobs/pet/motion/motion_setup.hpp"
#include "app/run/checkpoints.hpp"
#include "core/pet/image/resample.hpp"
#include "core/pet/motion/pose_tracker.hpp"
#include "core/pet/scanner/usual_grid.hpp"
#include "io/files/memory.hpp"

namespace recko::pet {
namespace {

/// The images of short frames have at most this many voxels.
constexpr double most_tracked_voxels = 1 << 20;
/// More events than this are thinned, as far as the frames keep their counts.
constexpr double most_tracked_events = 6e7;

/// 1 s, or a round number that makes 50 frames of a short scan.
double usual_frame_s(double scan_s) {
  const double decade = std::pow(10, std::floor(std::log10(scan_s / 50) + 1e-2));
  const double digit = scan_s / 50 / decade;
  return std::min(1.0, decade * (digit > 4.9 ? 5 : digit > 1.96 ? 2 : 1));
}

/// Whole numbers of steps, as few as have `counts`, and the prompts of each.
std::pair<Cuts, std::vector<double>> short_cuts(const EventFile& file, const Frame& scan,
                                                double step_s, double counts) {
  const double origin = std::floor(scan.start_s / step_s + 1e-6) * step_s;
  std::map<Index, double> in_step;
  const Events& sample = file.held();
  for (Index i = 0; i < sample.size(); ++i) {
    const double time = sample.time_s[i];
    if (!sample.is_delayed(i) && time >= scan.start_s && time <= scan.end_s())
      in_step[static_cast<Index>((time - origin) / step_s)] += file.stride();
  }
  std::vector<Frame> frames;
  std::vector<double> prompts;
  Frame open{scan.start_s, 0};
  double gathered = 0;
  for (const auto& [step, more] : in_step) {
    gathered += more;
    open.duration_s = origin + static_cast<double>(step + 1) * step_s - open.start_s;
    if (gathered < 0.95 * counts) continue;
    frames.push_back(std::exchange(open, {open.end_s(), 0}));
    prompts.push_back(std::exchange(gathered, 0));
  }
  if (!frames.empty()) {
    frames.back().duration_s += open.duration_s;
    prompts.back() += gathered;
  }
  return {Cuts::of(frames), prompts};
}

std::vector<ShortFrame> short_frames(const Run& run, const EventFile& file, const Data& data) {
  const MotionSettings& keys = run.settings.motion;
  const auto [first, last] = std::ranges::minmax(file.held().time_s);
  // The reference may lie outside the frames that are reconstructed.
  const double reference_s = keys.reference_s.value_or(first);
  if (reference_s < first - 0.01 * (last - first) || reference_s > last)
    keys.reference_s.refuse(fmt::format("is not within the scan, {:g} to {:g} s", first, last));
  const double start_s = std::min(reference_s, data.frames.front().start_s);
  const Frame scan{start_s, std::max(reference_s, data.frames.back().end_s()) - start_s};
  const auto counts = static_cast<double>(keys.counts.value_or(50000));
  const auto [cuts, prompts] =
      short_cuts(file, scan, keys.frame_s.value_or(usual_frame_s(scan.duration_s)), counts);
  if (prompts.size() < 2)
    keys.estimate.refuse(
        fmt::format("needs at least two short frames of {:g} prompts; lower motion.counts or "
                    "motion.frame_s",
                    counts));
  const double kept =
      std::clamp(most_tracked_events / static_cast<double>(prompts.size()), counts, 4 * counts);
  io::require_memory(sizeof(PackedEvent) * kept * static_cast<double>(prompts.size()),
                     "estimating the poses");
  std::vector<ShortFrame> frames;
  frames.reserve(cuts.spans.size());
  for (const Cut& cut : cuts.spans) frames.push_back({cut.start_s, {}});
  const bool is_timed = !file.held().tof_ps.empty();
  for_some_prompts(file, cuts, prompts, kept, [&](const Events& chunk, Index i, Index frame) {
    frames[frame].events.emplace_back(
        chunk.first[i], chunk.second[i],
        static_cast<float>(is_timed ? mm_per_ps * chunk.tof_ps[i] : 0));
  });
  return frames;
}

/// Over all that the scanner sees, so that no activity piles up at a rim.
Grid tracking_grid(const Scan& scan, const PairLines& lines) {
  const Grid whole = whole_grid(scan.matrix.geometry).value_or(scan.grid);
  const Point size{whole.extent(0), whole.extent(1), whole.extent(2)};
  return grid_over(whole, std::max(std::min(lines.line_spacing_mm(), size[0] / 48),
                                   std::cbrt(size[0] * size[1] * size[2] / most_tracked_voxels)));
}

void report(const Run& run, const TrackedPoses& tracked, const Grid& grid) {
  const Point degrees = moved({}, 180 / std::numbers::pi, tracked.error_rad);
  run.console.say(
      "motion: {} short frames on {}; each has errors of ({:.2f}) mm and ({:.2f}) degrees",
      format_count(tracked.table.size()), format_grid(grid), fmt::join(tracked.error_mm, ", "),
      fmt::join(degrees, ", "));
  if (!(norm(tracked.error_mm) < grid.voxel_mm[0]))
    fail(Status::data,
         "the short frames place the subject only to {:.1f} mm, which would blur the image; raise "
         "motion.counts",
         norm(tracked.error_mm));
  for (int axis = 0; axis < 3; ++axis) {
    if (tracked.error_rad[axis] > TrackedPoses::most_error_rad)
      run.console.warn(
          "the activity does not show how the subject turns about {}, so it is taken not to",
          "xyz"[axis]);
  }
}

}  // namespace

// Every rank does all the work, and goes on with the root's poses.
std::vector<double> estimated_poses(const Run& run, const Scan& scan, const EventFile& file,
                                    const PairModel& model, const Data& data) {
  if (auto kept = numbers_of_earlier_run(run, "poses"); !kept.empty()) return kept;
  const std::vector<ShortFrame> frames = short_frames(run, file, data);
  if (run.checking) return PoseTable{{frames[0].start_s}, {Pose()}}.rows();
  const PairLines& lines = model.lines;
  const Field whole{tracking_grid(scan, lines), usual_field_mm(lines)};
  const auto matrix = aperture_model(lines, whole.grid, whole.radius_mm, 1, model.solid_angle);
  const PairModel coarse{{*matrix, &lines, whole.grid, true},
                         lines,
                         model.solid_angle,
                         true,
                         model.efficiencies,
                         model.tables};
  const Array<LineEnd> ends(memory_of(best_place()), "pet::tracker::ends", lines.ends());
  const auto later = std::ranges::upper_bound(
      frames, run.settings.motion.reference_s.value_or(-1e300), {}, &ShortFrame::start_s);
  const TrackedPoses tracked =
      track_poses(best_place(), {{ends.data()}, whole.grid, whole.radius_mm, data.tof_kernel()},
                  PairSensitivity(run.world, coarse).finish(), {scan.grid, scan.field_mm}, frames,
                  std::max<Index>(0, later - frames.begin() - 1));
  report(run, tracked, whole.grid);
  std::vector<double> rows = tracked.table.rows();
  run.world.broadcast(rows);
  return rows;
}

}  // namespace recko::pet
