#include "app/jobs/pet/inputs/count_rates.hpp"

#include <numeric>

#include "core/pet/scanner/scanners.hpp"
#include "io/pet/scanners/singles.hpp"

namespace recko::pet {
namespace {

DeadTime dead_time_of(const Run& run, const Setting<double>& key) {
  return {1e-9 * *key, *run.settings.dead_time.paralysable};
}

Index frames_in(const Data& data) {
  return std::max<Index>(1, std::max(std::ssize(data.frames), std::ssize(data.prompts)));
}

/// How many times the activity falls by 1/e within each frame.
std::vector<double> decays_in(const Scan& scan, const Data& data) {
  std::vector<double> decays(frames_in(data));
  for (std::size_t i = 0; i < data.frames.size() && scan.calibration.half_life_s; ++i)
    decays[i] = std::numbers::ln2 * data.frames[i].duration_s / *scan.calibration.half_life_s;
  return decays;
}

double duration_of(const Run& run, const Data& data, Index frame) {
  if (data.frames.empty() || data.frames[frame].duration_s <= 0)
    run.settings.frames.duration_s.refuse(
        "is needed for count rates, because the data do not give it");
  return data.frames[frame].duration_s * data.share(frame);
}

std::vector<double> live_for_prompts(const Run& run, const Scan& scan, const Data& data) {
  const Setting<double>& key = run.settings.dead_time.prompts_ns;
  std::vector<double> live(frames_in(data), 1);
  if (key && data.prompts.empty()) key.refuse("needs measured counts");
  for (Index frame = 0; frame < std::ssize(live) && key; ++frame) {
    const double rate = data.prompts[frame] / duration_of(run, data, frame);
    const auto part = dead_time_of(run, key).live_part(rate, decays_in(scan, data)[frame]);
    if (!part)
      key.refuse(
          fmt::format("is too long for the {:.4g} prompts a second of frame {}", rate, frame));
    live[frame] = *part;
  }
  return live;
}

/// The gates of a frame share its singles.
Singles singles_of_frames(const Run& run, const Scan& scan, const Data& data) {
  if (std::ssize(scan.singles) * data.gates != frames_in(data))
    fail(Status::data, "{}: it has {} frames, but the counts have {}", *run.settings.data.singles,
         scan.singles.size(), frames_in(data) / data.gates);
  Singles singles;
  for (const auto& rates : scan.singles) singles.insert(singles.end(), data.gates, rates);
  return singles;
}

}  // namespace

void read_singles(const Run& run, Scan& scan) {
  const Settings& settings = run.settings;
  const Setting<double>& key = settings.dead_time.singles_ns;
  if (!settings.data.singles && scan.live_log.of_pairs.empty())
    refuse_any({key}, "needs data.singles");
  if (!settings.data.singles) return;
  if (!key && !settings.scanner.coincidence_window_ns)
    settings.data.singles.refuse(
        "needs scanner.coincidence_window_ns for randoms, or dead_time.singles_ns");
  if (!scan.lines) settings.data.singles.refuse("needs a scanner whose crystals are known");
  const CrystalTable table = scan.real_crystals();
  scan.singles = io::read_singles(*settings.data.singles, table, scan.efficiencies);
  if (!key) return;
  scan.live = live_time_of(table, scan.singles, dead_time_of(run, key),
                           std::vector<double>(scan.singles.size()))
                  .crystals;
  multiply_by(scan.live, scan.efficiencies);
}

std::vector<double> live_times(const Run& run, const Scan& scan, const Data& data) {
  const DeadTimeSettings& keys = run.settings.dead_time;
  const bool is_logged = !scan.live_log.of_pairs.empty();
  if (!keys.singles_ns && !keys.prompts_ns && !is_logged) return {};
  std::vector<double> live = live_for_prompts(run, scan, data);
  for (std::size_t i = 0; i < live.size() && is_logged; ++i) {
    live[i] *= live_part_of(scan.live_log, i < data.frames.size() ? data.frames[i] : Frame(),
                            scan.calibration.half_life_s);
    if (!(live[i] > 0))
      fail(Status::data, "the scanner's log says that it was dead throughout frame {}", i);
  }
  if (keys.singles_ns && !is_logged) {
    const LiveTime own = live_time_of(scan.real_crystals(), singles_of_frames(run, scan, data),
                                      dead_time_of(run, keys.singles_ns), decays_in(scan, data));
    std::ranges::transform(live, own.frames, live.begin(), std::multiplies());
  }
  run.console.say("dead time: the frames lose {:.1f}% to {:.1f}% of their counts",
                  100 - 100 * std::ranges::max(live), 100 - 100 * std::ranges::min(live));
  return live;
}

std::unique_ptr<SinglesRandoms> singles_randoms(const Run& run, const Scan& scan, const Data& data,
                                                bool has_others) {
  const DataSettings& keys = run.settings.data;
  const Setting<double>& window = run.settings.scanner.coincidence_window_ns;
  const bool by_default = keys.singles && window && !has_others && !keys.additive;
  if (!run.chooses(keys.randoms, "singles", by_default)) return nullptr;
  if (!keys.singles) keys.singles.refuse("is needed for randoms from singles");
  if (const auto* sinogram = std::get_if<Sinogram>(&scan.matrix.geometry);
      sinogram != nullptr && !SinogramPairs::possible(*sinogram))
    keys.singles.refuse(
        "cannot give randoms to a sinogram that is arc-corrected, or whose views do not divide the "
        "ring");
  const Singles singles = singles_of_frames(run, scan, data);
  const std::vector<double> live = live_for_prompts(run, scan, data);
  Singles factors;
  for (Index frame = 0; frame < std::ssize(live); ++frame)
    factors.push_back(randoms_from_singles(singles[frame], 1e-9 * *window * live[frame],
                                           duration_of(run, data, frame),
                                           decays_in(scan, data)[frame]));
  return std::make_unique<SinglesRandoms>(*scan.lines, std::move(factors));
}

}  // namespace recko::pet
