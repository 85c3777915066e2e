#include <set>

#include "app/jobs/pet/inputs/setup.hpp"
#include "core/base/error.hpp"

namespace recko::pet {
namespace {

constexpr std::size_t most_histogram_frames = 4096;

/// In a stretch as long as a gap, and next to it. It leaves room for a rate that falls quickly.
constexpr double most_events_missed = 200;

double end_of(const Frame& frame) { return frame.start_s + frame.duration_s; }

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
  if (end_of(scan) <= *starts.rbegin())
    fail(Status::data, "{}: a frame starts at {:g} s, but the scan ends at {:g} s", name,
         *starts.rbegin(), end_of(scan));
  starts.insert(end_of(scan));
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
  const double edge = end_of(frame) > end_of(scan) ? end_of(scan) : scan.start_s;
  const auto near = [&](double time) { return std::abs(time - edge) <= missing_s; };
  return static_cast<double>(std::ranges::count_if(times, near)) *
         std::max(1.0, missing_s / scan.duration_s);
}

}  // namespace

EventTimes times_of(const Run& run, const Events& events, const Calibration& calibration) {
  const std::string& name = *run.settings.data.events;
  const bool has_rates = !events.randoms_per_s.empty() || !events.scatter_per_s.empty();
  const bool durations_count = has_rates || calibration.gives_rates();
  // Once the tracer has decayed, more time changes nothing.
  const auto stands_for = [&](const Frame& part, const Frame& whole) {
    const Calibration decay{.half_life_s = has_rates ? std::nullopt : calibration.half_life_s,
                            .reference_s = whole.start_s};
    return decay.decayed_seconds(part) >= 0.99 * decay.decayed_seconds(whole);
  };
  const auto object = [&](bool harms, const std::string& fault, const char* remedy,
                          const char* instead) {
    if (harms && durations_count)
      fail(Status::data, "{}: {}, and the image depends on the duration; {}", name, fault, remedy);
    run.console.warn("{}: {}{}", name, fault, instead);
  };
  constexpr const char* give_frames =
      "correct the file, or give frames.start_s and frames.duration_s";
  const bool has_frames = run.settings.frames.given();
  Frame scan{events.start_s, events.duration_s};
  if (events.kind != Events::Kind::list) {
    refuse_any({run.settings.frames},
               "cannot be used with a histogram, whose file gives its frames");
    const std::vector<Frame> cuts = frames_of_histogram(events, name);
    return {cuts, cuts.empty() ? std::vector{scan} : cuts};
  }
  const auto [first, last] = std::ranges::minmax(
      events.time_s.empty() ? std::span<const double>(&scan.start_s, 1) : events.time_s);
  const bool timed = last > first || events.time_tags > 0;
  bool stated = scan.duration_s > 0;
  if (stated && timed &&
      std::max(scan.start_s - first, last - end_of(scan)) > 0.01 * scan.duration_s) {
    const auto outside = [&](double time) { return time < scan.start_s || time > end_of(scan); };
    stated = has_frames && 100 * std::ranges::count_if(events.time_s, outside) <= events.size();
    object(
        !has_frames,
        fmt::format("it gives the scan as {:g} to {:g} s, but its events run from {:g} to {:g} s",
                    scan.start_s, end_of(scan), first, last),
        give_frames, stated ? "; those are taken for strays" : "; their own times are used");
  }
  if (!stated && timed) scan = {first, last - first};
  if (!stated && durations_count && last > first) {
    const Frame bulk = without_strays(events.time_s, first, last);
    // Strays are harmless unless a frame takes its start or its end from them.
    if (has_frames ? bulk.start_s > first && !run.settings.frames.start_s
                   : !stands_for(bulk, scan)) {
      object(true,
             fmt::format("its times run from {:g} to {:g} s, with a few far from all others", first,
                         last),
             give_frames, "");
    }
    if (has_frames) scan = bulk;
  }
  const std::vector<Frame> cuts =
      frames_from(run, stated ? scan.start_s : std::floor(scan.start_s));
  if (cuts.empty()) return {{}, {scan}};
  if (!timed) {
    if (cuts.size() > 1)
      fail(Status::data, "{}: its events have no times, so they cannot be cut into frames", name);
    if (stated && std::abs(cuts[0].duration_s / scan.duration_s - 1) > 1e-3) {
      object(true,
             fmt::format("its events have no times, so all of its {:g} s are taken for the deck's "
                         "frame of {:g} s",
                         scan.duration_s, cuts[0].duration_s),
             "leave out [frames], or correct the file", "");
    }
    return {{}, cuts};
  }
  if (std::ranges::none_of(cuts, [&, from = first, to = last](const Frame& frame) {
        return frame.start_s <= to && end_of(frame) > from;
      })) {
    fail(Status::data, "{}: it has no prompts in the frames; its times run from {:g} to {:g} s",
         name, first, last);
  }
  EventTimes times{cuts, cuts};
  for (Frame& frame : times.frames) {
    const double start = std::max(frame.start_s, scan.start_s);
    const double scanned = std::max(0.0, std::min(end_of(frame), end_of(scan)) - start);
    const bool shortened = stated && scanned > 0;
    if (scanned < 0.99 * frame.duration_s) {
      // With few events, the last may well come some time before the end.
      const bool is_cut_off = durations_count && !stated && !stands_for({start, scanned}, frame) &&
                              events_missed(events.time_s, scan, frame,
                                            frame.duration_s - scanned) > most_events_missed;
      object(stated ? !shortened : is_cut_off,
             fmt::format("the frame from {:g} to {:g} s has only {:g} s of the scan, which runs "
                         "from {:g} to {:g} s",
                         frame.start_s, end_of(frame), scanned, scan.start_s, end_of(scan)),
             "fit the frames to the scan", shortened ? "; it is shortened to that" : "");
    }
    if (shortened && scanned < (1 - 1e-9) * frame.duration_s) frame = {start, scanned};
  }
  return times;
}

}  // namespace recko::pet
