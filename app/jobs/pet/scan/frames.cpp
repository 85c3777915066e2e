#include <set>

#include "app/jobs/pet/scan/setup.hpp"
#include "core/base/error.hpp"

namespace recko::pet {
namespace {

constexpr std::size_t most_histogram_frames = 4096;

/// In a stretch as long as a gap, and next to it. It leaves room for a rate that falls quickly.
constexpr double most_events_missed = 200;

/// A histogram's bins have the start of their frame for a time.
std::vector<Frame> frames_of_histogram(const Events& events, const std::string& name) {
  std::set<double> starts;
  for (const double time : events.time_s) {
    if (starts.insert(time).second && starts.size() > most_histogram_frames)
      fail(Status::data, "{}: the bins of a histogram may have at most {} different times", name,
           most_histogram_frames);
  }
  if (starts.size() < 2) return {};
  const Frame scan = {events.start_s, events.duration_s};
  if (scan.end_s() <= *starts.rbegin())
    fail(Status::data, "{}: a frame starts at {:g} s, but the scan ends at {:g} s", name,
         *starts.rbegin(), scan.end_s());
  starts.insert(scan.end_s());
  std::vector<Frame> frames;
  for (auto start = starts.begin(); std::next(start) != starts.end(); ++start)
    frames.push_back({*start, *std::next(start) - *start});
  return frames;
}

/// The range of the times, less strays: a hundredth of them at most, behind a twentieth of the
/// range in which there are none.
Frame without_strays(std::span<const double> times, double first, double last) {
  if (last <= first) return {first, 0};
  const auto slot = [&](double time) {
    return static_cast<Index>(99.99 * (time - first) / (last - first));
  };
  std::array<Index, 100> counts{};
  Index all = 0;
  for (const double time : times) {
    if (time < first || time > last) continue;
    ++counts[slot(time)];
    ++all;
  }
  Index before = 0;
  Index empty = 0;
  for (Index gap = 0; gap < std::ssize(counts); ++gap) {
    before += counts[gap];
    empty = counts[gap] == 0 ? empty + 1 : 0;
    if (empty < 5 || 100 * std::min(before, all - before) > all) continue;
    double from = last;
    double to = first;
    for (const double time : times) {
      if (time < first || time > last || (slot(time) < gap) != (2 * before > all)) continue;
      from = std::min(from, time);
      to = std::max(to, time);
    }
    return without_strays(times, from, to);
  }
  return {first, last - first};
}

/// The events that a frame lacks if the scan went on, at the rate next to its end, to fill it.
double events_missed(std::span<const double> times, const Frame& scan, const Frame& frame,
                     double missing_s) {
  const double edge = frame.end_s() > scan.end_s() ? scan.end_s() : scan.start_s;
  const auto near = [&](double time) { return std::abs(time - edge) <= missing_s; };
  return static_cast<double>(std::ranges::count_if(times, near)) *
         std::max(1.0, missing_s / scan.duration_s);
}

/// Judges the times of listed events, their file's scan and the deck's frames by each other.
class EventClock {
 public:
  EventClock(const Run& run, const Events& events, double stride, const Calibration& calibration)
      : run_(run), events_(events), stride_(stride), name_(*run.settings.data.events) {
    const bool has_rates = !events.randoms_per_s.empty() || !events.scatter_per_s.empty();
    durations_count_ = has_rates || calibration.gives_rates();
    if (!has_rates) half_life_s_ = calibration.half_life_s;
    if (!events.time_s.empty()) range_ = std::ranges::minmax(events.time_s);
    find_scan();
  }

  EventTimes times() const {
    const auto cuts = frames_from(run_, stated_ ? scan_.start_s : std::floor(scan_.start_s));
    if (cuts.empty()) return {{}, {scan_}};
    if (!timed()) return {{}, {untimed_frame(cuts)}};
    require_same_clock(cuts);
    require_fine_times(cuts);
    EventTimes times{cuts, cuts};
    for (Frame& frame : times.frames) frame = fitted(frame);
    return times;
  }

 private:
  bool timed() const { return range_.max > range_.min || events_.time_tags > 0; }

  /// Once the tracer has decayed, more time changes nothing.
  bool stands_for(const Frame& part, const Frame& whole) const {
    const Calibration decay{.half_life_s = half_life_s_, .reference_s = whole.start_s};
    return decay.decayed_seconds(part) >= 0.99 * decay.decayed_seconds(whole);
  }

  void object(bool harms, const std::string& fault, const char* remedy, const char* instead) const {
    if (harms && durations_count_)
      fail(Status::data, "{}: {}, and the image depends on the duration; {}", name_, fault, remedy);
    run_.console.warn("{}: {}{}", name_, fault, instead);
  }

  void find_scan() {
    constexpr const char* give_frames =
        "correct the file, or give frames.start_s and frames.duration_s";
    const bool has_frames = run_.settings.frames.given();
    const auto [first, last] = range_;
    if (stated_ && timed() &&
        std::max(scan_.start_s - first, last - scan_.end_s()) > 0.01 * scan_.duration_s) {
      const auto outside = [&](double time) {
        return time < scan_.start_s || time > scan_.end_s();
      };
      stated_ =
          has_frames && 100 * std::ranges::count_if(events_.time_s, outside) <= events_.size();
      object(
          !has_frames,
          fmt::format("it gives the scan as {:g} to {:g} s, but its events run from {:g} to {:g} s",
                      scan_.start_s, scan_.end_s(), first, last),
          give_frames, stated_ ? "; those are taken for strays" : "; their own times are used");
    }
    if (stated_ || !timed()) return;
    scan_ = {first, last - first};
    if (last <= first || !(durations_count_ || has_frames)) return;
    const Frame bulk = without_strays(events_.time_s, first, last);
    // Strays are harmless unless a frame takes its start or its end from them.
    if (has_frames ? bulk.start_s > first && !run_.settings.frames.start_s
                   : !stands_for(bulk, scan_)) {
      fail(Status::data,
           "{}: its times run from {:g} to {:g} s, with a few far from all others, and the image "
           "depends on the {}; {}",
           name_, first, last, durations_count_ ? "duration" : "start", give_frames);
    }
    if (has_frames) scan_ = bulk;
  }

  /// Events without times all belong to one frame, which is the scan.
  Frame untimed_frame(std::span<const Frame> cuts) const {
    if (cuts.size() > 1)
      fail(Status::data, "{}: its events have no times, so they cannot be cut into frames", name_);
    if (!stated_ || std::abs(cuts[0].duration_s / scan_.duration_s - 1) <= 1e-3) return cuts[0];
    object(true,
           fmt::format("its events have no times, so the deck's frame of {:g} s cannot be cut from "
                       "its {:g} s",
                       cuts[0].duration_s, scan_.duration_s),
           "leave out [frames], or correct the file", "; the frame is the whole scan");
    return scan_;
  }

  void require_same_clock(std::span<const Frame> cuts) const {
    if (std::ranges::none_of(cuts, [&](const Frame& frame) {
          return frame.start_s <= range_.max && frame.end_s() > range_.min;
        })) {
      fail(Status::data, "{}: it has no prompts in the frames; its times run from {:g} to {:g} s",
           name_, range_.min, range_.max);
    }
    // The file and the deck agree on a scan that is a small part of the times.
    const double framed_s = cuts.back().end_s() - cuts.front().start_s;
    if (framed_s <= 1.01 * events_.duration_s && scan_.duration_s > 10 * events_.duration_s) {
      fail(Status::data,
           "{}: its times span {:g} s, but it gives a duration of {:g} s; check that both are in "
           "seconds",
           name_, scan_.duration_s, events_.duration_s);
    }
  }

  /// Events in a block all have its start for their time.
  void require_fine_times(std::span<const Frame> cuts) const {
    const double step = events_.time_step_s;
    for (const Frame& frame : cuts) {
      for (const double time : {frame.start_s, frame.end_s()}) {
        if (step <= 0.01 * frame.duration_s || time <= scan_.start_s || time >= scan_.end_s() ||
            std::abs(std::remainder(time - scan_.start_s, step)) < 1e-6)
          continue;
        fail(Status::data,
             "{}: its events come in blocks of {:g} s, so a frame cannot start or end at {:g} s",
             name_, step, time);
      }
    }
  }

  /// The part of a frame that lies within a scan whose length is known.
  Frame fitted(const Frame& frame) const {
    const double start = std::max(frame.start_s, scan_.start_s);
    const double scanned = std::max(0.0, std::min(frame.end_s(), scan_.end_s()) - start);
    const bool shortened = stated_ && scanned > 0;
    if (scanned < 0.99 * frame.duration_s) {
      // With few events, the last may well come some time before the end.
      const bool is_cut_off =
          durations_count_ && !stated_ && !stands_for({start, scanned}, frame) &&
          stride_ * events_missed(events_.time_s, scan_, frame, frame.duration_s - scanned) >
              most_events_missed;
      object(stated_ ? !shortened : is_cut_off,
             fmt::format("the frame from {:g} to {:g} s has only {:g} s of the scan, which runs "
                         "from {:g} to {:g} s",
                         frame.start_s, frame.end_s(), scanned, scan_.start_s, scan_.end_s()),
             "fit the frames to the scan", shortened ? "; it is shortened to that" : "");
    }
    return shortened && scanned < (1 - 1e-9) * frame.duration_s ? Frame{start, scanned} : frame;
  }

  const Run& run_;
  const Events& events_;
  double stride_;
  std::string name_;
  bool durations_count_ = false;
  std::optional<double> half_life_s_;  // If the decay alone sets the rate.
  std::ranges::minmax_result<double> range_{events_.start_s, events_.start_s};  // Of the times.
  Frame scan_{events_.start_s, events_.duration_s};
  bool stated_ = events_.duration_s > 0;  // Whether scan_ is the one that the file gives.
};

}  // namespace

EventTimes times_of(const Run& run, const Events& events, double stride,
                    const Calibration& calibration) {
  if (events.kind == Events::Kind::list)
    return EventClock(run, events, stride, calibration).times();
  refuse_any({run.settings.frames}, "cannot be used with a histogram, whose file gives its frames");
  const std::vector<Frame> cuts = frames_of_histogram(events, *run.settings.data.events);
  return {cuts, cuts.empty() ? std::vector{Frame{events.start_s, events.duration_s}} : cuts};
}

std::vector<Frame> frames_from(const Run& run, double scan_start_s) {
  const FrameSettings& keys = run.settings.frames;
  if (!keys.given()) return {};
  Numbers durations = *keys.duration_s;
  if (durations.empty()) keys.duration_s.refuse("needs at least one value");
  std::vector<double> starts{scan_start_s};
  for (std::size_t i = 1; i < durations.size(); ++i)
    starts.push_back(starts.back() + durations[i - 1]);
  starts = run.resolved.get_or(keys.start_s, starts);
  if (durations.size() == 1 && !starts.empty()) durations.resize(starts.size(), durations[0]);
  if (starts.size() != durations.size())
    keys.start_s.refuse(
        fmt::format("has {} values for {} durations", starts.size(), durations.size()));
  std::vector<Frame> frames;
  for (std::size_t i = 0; i < starts.size(); ++i) {
    if (i > 0 && starts[i] < starts[i - 1] + durations[i - 1] * (1 - 1e-9))
      keys.start_s.refuse(
          fmt::format("starts a frame at {:g} s, before the last has ended", starts[i]));
    frames.push_back({starts[i], durations[i]});
  }
  return frames;
}

}  // namespace recko::pet
