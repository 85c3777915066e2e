#include <set>

#include "app/jobs/pet/inputs/setup.hpp"
#include "core/base/error.hpp"

namespace recko::pet {
namespace {

constexpr std::size_t most_histogram_frames = 4096;

/// At the mean rate. It leaves room for a rate that has decayed to a twentieth of that.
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

/// Whether a few events lie apart at an end of the range, which then says nothing of the scan: a
/// thousandth of them at most, behind a twentieth of the range in which there are none.
bool has_strays(std::span<const double> times, double first, double last) {
  std::array<Index, 100> counts{};
  for (const double time : times)
    ++counts[static_cast<Index>(99.99 * (time - first) / (last - first))];
  Index before = 0;
  Index empty = 0;
  for (const Index count : counts) {
    before += count;
    empty = count == 0 ? empty + 1 : 0;
    if (empty >= 5 && 1000 * std::min(before, std::ssize(times) - before) <= std::ssize(times))
      return true;
  }
  return false;
}

}  // namespace

EventTimes times_of(const Run& run, const Events& events, bool durations_count) {
  const std::string& name = *run.settings.data.events;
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
    object(
        !has_frames,
        fmt::format("it gives the scan as {:g} to {:g} s, but its events run from {:g} to {:g} s",
                    scan.start_s, end_of(scan), first, last),
        give_frames, "; their own times are used");
    stated = false;
  }
  if (!stated && timed) scan = {first, last - first};
  if (!stated && !has_frames && durations_count && last > first &&
      has_strays(events.time_s, first, last)) {
    object(true,
           fmt::format("its times run from {:g} to {:g} s, with a few far from all others", first,
                       last),
           give_frames, "");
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
      const double expected =
          static_cast<double>(events.size()) * (frame.duration_s - scanned) / scan.duration_s;
      object(!shortened && (stated || expected > most_events_missed),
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
