#include "app/jobs/pet/motion/motion_setup.hpp"
#include "core/pet/streams/event_tracer.hpp"
#include "io/pet/motion/pose_file.hpp"

namespace recko::pet {
namespace {

/// Attenuation is then far from that of the mean mu map.
constexpr double most_spread_in_frame_mm = 10;

/// Refuses a table whose times are on another clock, or in another unit, than the scan's.
void require_same_clock(const std::string& name, const PoseTable& table, const Frame& used,
                        const Frame& scan) {
  const double first = table.start_s.front();
  const double last = table.start_s.back();
  const double step = table.size() > 2 ? (last - first) / static_cast<double>(table.size() - 1) : 0;
  const char* fault =
      first > used.start_s + std::min(step + 0.01 * used.duration_s, 0.1 * used.duration_s)
          ? "add a row for the start of the scan"
      : table.size() > 9 && last < scan.start_s + 0.05 * scan.duration_s && last < used.end_s()
          ? "if the last pose holds to the end, repeat it for then"
      : last - first > 300 * scan.duration_s ? "cut it to the scan"
                                             : nullptr;
  if (fault == nullptr) return;
  fail(Status::data,
       "{}: its poses run from {:g} to {:g} s, but the scan from {:g} to {:g} s; they must be on "
       "its clock, in seconds unless the heading says otherwise; {}",
       name, first, last, scan.start_s, scan.end_s(), fault);
}

PoseTable given_poses(const Run& run, const Frame& scan, Data& data) {
  const std::string& name = *run.settings.motion.poses;
  PoseTable table = io::read_poses(name);
  require_same_clock(name, table, span_of(data.frames), scan);
  // Their last digits can differ between CPUs.
  for (const double value : table.rows()) data.motion_mark.add(std::llround(1e6 * value + 0.123));
  return table;
}

const Motion& adopt(const Run& run, const Scan& scan, const PoseTable& table, const Cuts& cuts,
                    bool moves_lines, Data& data) {
  Motion& motion = data.motion ? *data.motion : data.motion.emplace();
  motion.table = thinned(table, PoseGauge::of(scan.grid), PackedEvent::most_poses);
  motion.moves_lines = moves_lines;
  motion.weigh_poses(cuts, scan.calibration, scan.grid);
  const Point middle = PoseGauge::of(scan.grid).centre_mm;
  double shift = 0;
  double angle = 0;
  for (const Pose& pose : motion.table.poses) {
    shift = std::max(shift, norm(difference(pose(middle), middle)));
    angle = std::max(angle, norm(pose.axis()) * 180 / std::numbers::pi);
  }
  run.console.say(
      "motion: {} poses{}, which move the middle of the image by up to {:.1f} mm and {:.1f} "
      "degrees",
      format_count(table.size()),
      motion.table.size() < table.size()
          ? fmt::format(", joined into {}", format_count(motion.table.size()))
          : "",
      shift, angle);
  return motion;
}

}  // namespace

void check_motion_keys(const Settings& settings) {
  const MotionSettings& keys = settings.motion;
  if (!keys.estimate.is(true))
    refuse_any({keys.frame_s, keys.counts, keys.reference_s}, "needs motion.estimate = true");
  if (settings.gates.triggers) refuse_any({settings.gates.by}, "is for gates.signal");
  if (keys.is_rigid())
    refuse_any({settings.gates.fields}, "cannot be joined with poses; add those to the fields");
  if (!keys.is_rigid() && !keys.merge.is(true) && !settings.gates.given()) return;
  const io::Mention section =
      settings.gates.given() ? io::Mention(settings.gates) : io::Mention(keys);
  if (!settings.reconstructs || settings.phantom.given())
    section.refuse("is only for the reconstruction of measured counts");
  if (!keys.is_rigid() && !keys.merge.is(true) && !settings.gates.fields) return;
  if (settings.solver.is_fbp() || settings.solver.starts_from_fbp())
    section.refuse("cannot be used with FBP");
  refuse_any({settings.data.sensitivity}, "is that of a subject at rest");
}

void take_poses_of_bins(const Run& run, const Scan& scan, Data& data) {
  const MotionSettings& keys = run.settings.motion;
  if (keys.estimate.is(true)) keys.estimate.refuse("needs listed events");
  if (!keys.poses) return;
  if (data.frames.empty() || data.frames[0].duration_s <= 0)
    run.settings.frames.duration_s.refuse("is needed for poses, because the data do not give it");
  const Frame whole = span_of(data.frames);
  const Motion& motion =
      adopt(run, scan, given_poses(run, whole, data), Cuts::of(data.frames), false, data);
  if (!scan.mu) return;
  const PoseGauge body = PoseGauge::of(without_air(*scan.mu).grid);
  for (std::size_t frame = 0; frame < motion.stays.size(); ++frame) {
    const double spread = body.spread(motion.stays[frame]);
    if (spread <= most_spread_in_frame_mm) continue;
    keys.poses.refuse(fmt::format(
        "moves the body by {:.0f} mm (root mean square) within frame {}, and over {:g} mm no one "
        "mu map fits a frame of bins; take shorter frames, or events",
        spread, frame, most_spread_in_frame_mm));
  }
}

void take_poses(const Run& run, const Scan& scan, const EventFile& file, const PairModel& model,
                const Cuts& cuts, Data& data) {
  const MotionSettings& keys = run.settings.motion;
  if (!keys.is_rigid()) return;
  const io::Mention key = keys.poses ? io::Mention(keys.poses) : io::Mention(keys.estimate);
  const Events& events = file.held();
  if (events.time_s.empty() || data.frames[0].duration_s <= 0)
    key.refuse("needs events that have times");
  const RayMatrix* rays = rays_of(*scan.matrix.rows);
  if (rays == nullptr || rays->tube() != nullptr)
    key.refuse(R"(needs the "aperture", "ray" or "detector" model, whose rays it moves)");
  const auto [first, last] = std::ranges::minmax(events.time_s);
  if (!keys.poses) {
    data.estimated_poses = estimated_poses(run, scan, file, model, data);
    data.motion_mark.add(keys.frame_s.value_or(0)).add(keys.counts.value_or(0));
    data.motion_mark.add(keys.reference_s.value_or(-1e300));
  }
  const PoseTable table = keys.poses ? given_poses(run, {first, last - first}, data)
                                     : PoseTable::of_rows(data.estimated_poses);
  adopt(run, scan, table, data.gates > 1 ? cuts : Cuts::of(data.frames), true, data);
}

}  // namespace recko::pet
