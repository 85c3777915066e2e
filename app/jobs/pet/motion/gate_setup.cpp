#include <numeric>

#include "app/jobs/pet/motion/motion_setup.hpp"
#include "core/pet/motion/gates.hpp"
#include "io/pet/motion/signal_file.hpp"

namespace recko::pet {
namespace {

/// Without the times of some frames, they are taken to be equal if their counts differ by less.
constexpr double like_counts = 1.2;

Index count_of_fields(const Settings& settings) {
  return std::ssize(settings.gates.fields.value_or({}));
}

Cuts gates_from(const Run& run, const Events& events, std::span<const Frame> frames) {
  const GateSettings& keys = run.settings.gates;
  const auto count = [&] {
    return run.resolved.get_or(keys.count, keys.fields ? count_of_fields(run.settings) : 8);
  };
  const Physiology& tags = events.physiology;
  if (keys.triggers) {
    std::vector<double> times = keys.triggers.is("heart")    ? tags.heart_s
                                : keys.triggers.is("breath") ? tags.breath_s
                                                             : io::read_triggers(*keys.triggers);
    if (times.size() < 2) keys.triggers.refuse(fmt::format("gives {} triggers", times.size()));
    return gates_by_phase(times, count());
  }
  if (!keys.signal) keys.signal.refuse("is needed for gates of events, or else gates.triggers");
  const auto [signal, names_gates] =
      keys.signal.is("tags") ? io::GatingSignal{tags.breathing} : io::read_signal(*keys.signal);
  if (signal.values.size() < 2)
    keys.signal.refuse(fmt::format("gives {} samples", signal.values.size()));
  if (names_gates) {
    refuse_any({keys.by}, "does not apply to a table that names the gates");
    Cuts cuts = gates_by_label(signal);
    if (keys.count.value_or(cuts.frames) != cuts.frames)
      keys.count.refuse(fmt::format("differs from the {} gates that the table names", cuts.frames));
    return cuts;
  }
  return run.resolved.get_or(keys.by, GateSettings::By::amplitude) == GateSettings::By::phase
             ? gates_by_phase(peaks_of(signal), count())
             : gates_by_amplitude(signal, count(), frames);
}

void repeat_for_gates(Index gates, Data& data) {
  std::vector<Frame> frames;
  for (const Frame& frame : data.frames) frames.insert(frames.end(), gates, frame);
  data.frames = std::move(frames);
  data.gates = gates;
}

}  // namespace

Cuts take_gates(const Run& run, const Scan& scan, const Events& events, Data& data) {
  const GateSettings& keys = run.settings.gates;
  refuse_any({keys.shares}, "is for counts in bins; events take theirs from the signal");
  if (events.time_s.empty() || data.frames[0].duration_s <= 0)
    keys.refuse("needs events that have times");
  const File& source = keys.triggers ? keys.triggers : keys.signal;
  const Cuts gates = gates_from(run, events, data.frames);
  if (keys.fields && count_of_fields(run.settings) != gates.frames)
    keys.fields.refuse(fmt::format("needs a file for each of the {} gates", gates.frames));
  Cuts cuts = within_frames(gates, data.frames);
  const Frame whole = span_of(data.frames);
  double scanned_s = 0;
  for (const Frame& frame : data.frames) scanned_s += frame.duration_s;
  repeat_for_gates(gates.frames, data);
  data.shares.resize(cuts.frames);
  double gated_s = 0;
  for (const Cut& cut : cuts.spans) {
    gated_s += cut.duration_s;
    data.shares[cut.frame] += scan.calibration.decayed_seconds(cut) /
                              scan.calibration.decayed_seconds(data.frames[cut.frame]);
    data.motion_mark.add(std::llround(1e6 * cut.start_s + 0.123)).add(cut.frame);
  }
  if (gated_s < scanned_s / 2)
    source.refuse(fmt::format(
        "puts only {:.3g} s of the scan into gates; that runs from {:g} to {:g} s, and the times "
        "must be on its clock, in seconds unless their heading says otherwise",
        gated_s, whole.start_s, whole.end_s()));
  if (const Index empty = std::ranges::find(data.shares, 0.0) - data.shares.begin();
      empty < cuts.frames)
    source.refuse(fmt::format("leaves gate {} of frame {} no time; take fewer gates",
                              empty % gates.frames, empty / gates.frames));
  const double usual_s = gated_s / static_cast<double>(cuts.spans.size());
  if (events.time_step_s > usual_s / 4)
    source.refuse(fmt::format("makes gates of {:.3g} s, but the events come in blocks of {:g} s",
                              usual_s, events.time_step_s));
  run.console.say("gates: {}, which hold {:.1f}% of the time", gates.frames,
                  100 * gated_s / scanned_s);
  return cuts;
}

void take_gates_of_bins(const Run& run, Index frames, Data& data) {
  const GateSettings& keys = run.settings.gates;
  if (!keys.given()) return;
  refuse_any({keys.signal, keys.triggers, keys.by, keys.count},
             "needs listed events; the gates of counts in bins are their frames");
  Numbers shares = keys.shares.value_or(Numbers(count_of_fields(run.settings), 1));
  const Index gates = std::ssize(shares);
  if (gates == 0 || frames % gates != 0 || (keys.fields && count_of_fields(run.settings) != gates))
    (keys.fields ? io::Mention(keys.fields) : io::Mention(keys.shares))
        .refuse(
            fmt::format("needs one entry for each gate, and the counts have {} frames", frames));
  if (std::ssize(data.frames) == frames && !keys.shares) return;
  if (!data.frames.empty() && std::ssize(data.frames) * gates != frames)
    run.settings.frames.duration_s.refuse(
        fmt::format("gives {} frames, but the counts have {} of {} gates", data.frames.size(),
                    frames / gates, gates));
  repeat_for_gates(gates, data);
  const double total = std::reduce(shares.begin(), shares.end());
  for (Index frame = 0; frame < frames; ++frame)
    data.shares.push_back(shares[frame % gates] / total);
}

void take_merging(const Run& run, const Scan& scan, Data& data) {
  const Settings& settings = run.settings;
  const Index frames = std::ssize(data.prompts);
  const Index in_image = settings.motion.merge.is(true) ? frames : count_of_fields(settings);
  if (in_image == 0) return;
  Motion& motion = data.motion.emplace();
  motion.frames_in_image = in_image;
  data.motion_mark.add(in_image);
  data.framed = frames > in_image;
  for (const std::string& name : settings.gates.fields.value_or({})) {
    const DisplacementField& field =
        motion.fields.emplace_back(field_from(settings, name, scan.grid));
    data.motion_mark.add(field.mm).add(field.grid.shape);
  }
  const bool knows_times = settings.gates.shares || settings.gates.signal ||
                           settings.gates.triggers || (data.gates == 1 && !data.frames.empty());
  const auto [least, most] = std::ranges::minmax(std::span(data.prompts).first(in_image));
  if (knows_times || most <= like_counts * least) return;
  (settings.gates.fields ? settings.gates.shares : settings.frames.duration_s)
      .refuse(fmt::format("is needed, because the frames have from {:.4g} to {:.4g} counts, and so "
                          "cannot be taken to be equally long",
                          least, most));
}

std::vector<double> parts_of_time(const Scan& scan, const Data& data) {
  if (data.frames_in_image() == 1 || scan.calibration.gives_rates()) return data.shares;
  // Such an image holds the counts of all its frames.
  std::vector<double> parts(data.prompts.size());
  for (Index frame = 0; frame < std::ssize(parts); ++frame)
    parts[frame] = data.share(frame) * (data.frames.empty() ? 1 : data.frames[frame].duration_s);
  const std::vector<double> totals = data.summed_by_image(parts);
  for (Index frame = 0; frame < std::ssize(parts); ++frame)
    parts[frame] /= totals[frame / data.frames_in_image()];
  return parts;
}

}  // namespace recko::pet
