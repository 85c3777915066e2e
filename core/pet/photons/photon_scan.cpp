#include "core/pet/photons/photon_scan.hpp"

#include "core/base/error.hpp"

namespace recko::pet {

PhotonScan::PhotonScan(const PairLines& lines, const PhotonTracker& tracker, Options options)
    : lines_(lines), tracker_(tracker), options_(std::move(options)) {
  if (!options_.efficiencies.empty())
    best_pair_ = std::pow(std::ranges::max(options_.efficiencies), 2);
}

bool PhotonScan::keeps(Index a, Index b, Random& random) const {
  const auto& efficiencies = options_.efficiencies;
  return lines_.in_coincidence(a, b) &&
         (efficiencies.empty() ||
          random.uniform() * best_pair_ < efficiencies[a] * efficiencies[b]);
}

double PhotonScan::trues_for_decay() const {
  constexpr Index batch = 1 << 20;
  Random random(options_.seed, 0);
  double trues = 0;
  Index tried = 0;
  for (; trues < 1e4 && tried < 32 * batch; tried += batch) {
    for (const TrackedPair& pair : tracker_.track(0, tried, batch))
      trues += pair.scatters == 0 && keeps(pair.first, pair.second, random) ? 1 : 0;
  }
  if (trues == 0)
    fail(Status::data, "the scanner sees nothing of the phantom; check its size and place");
  return best_pair_ * trues / static_cast<double>(tried);
}

void PhotonScan::set_rate(double positrons_per_s) {
  firsts_ = {0};
  for (const Frame& frame : options_.frames) {
    const double decays =
        best_pair_ * positrons_per_s * options_.calibration.decayed_seconds(frame);
    if (!(decays < 1e14))
      fail(Status::usage, "a frame would have {:.3g} decays to track, and the limit is 1e14",
           decays);
    firsts_.push_back(firsts_.back() + std::llround(decays));
  }
}

double PhotonScan::time_of(Index decay) const {
  const Index number = std::ranges::upper_bound(firsts_, decay) - firsts_.begin() - 1;
  const Frame& frame = options_.frames[number];
  const double part = (static_cast<double>(decay - firsts_[number]) + 0.5) /
                      static_cast<double>(firsts_[number + 1] - firsts_[number]);
  if (!options_.calibration.half_life_s) return frame.start_s + part * frame.duration_s;
  const double rate = std::numbers::ln2 / *options_.calibration.half_life_s;
  return frame.start_s - std::log1p(part * std::expm1(-rate * frame.duration_s)) / rate;
}

std::vector<PhotonScan::Record> PhotonScan::track(Index first, Index count) const {
  std::vector<Record> records;
  for (const TrackedPair& pair : tracker_.track(options_.seed, first, count)) {
    Random random(~options_.seed, first + pair.decay);
    if (!keeps(pair.first, pair.second, random)) continue;
    const double tof_ps =
        pair.tof_mm / mm_per_ps + options_.tof_fwhm_ps / fwhm_per_sigma * random.normal();
    if (options_.tof_fwhm_ps > 0 && 2 * std::abs(tof_ps) > options_.tof_window_ps) continue;
    records.push_back({time_of(first + pair.decay), static_cast<double>(pair.first),
                       static_cast<double>(pair.second), tof_ps,
                       static_cast<double>(pair.scatters)});
  }
  return records;
}

Events PhotonScan::finish(std::vector<Record> records, std::vector<std::int32_t>& scatters) const {
  Random random(~options_.seed, decays());
  for (const Frame& frame : options_.frames) {
    for (const double kind : {-1.0, -2.0}) {
      for (auto left = static_cast<Index>(random.poisson(options_.randoms)); left > 0;) {
        const auto a = static_cast<Index>(random.below(lines_.crystals()));
        const auto b = static_cast<Index>(random.below(lines_.crystals()));
        if (!keeps(a, b, random)) continue;
        records.push_back({frame.start_s + random.uniform() * frame.duration_s,
                           static_cast<double>(a), static_cast<double>(b),
                           (random.uniform() - 0.5) * options_.tof_window_ps, kind});
        --left;
      }
    }
  }
  if (options_.randoms > 0) std::ranges::sort(records);
  Events events;
  events.start_s = options_.frames.front().start_s;
  events.duration_s = options_.frames.back().end_s() - events.start_s;
  events.tof_fwhm_ps = options_.tof_fwhm_ps;
  if (events.tof_fwhm_ps > 0) events.tof_window_ps = options_.tof_window_ps;
  for (const auto& [time, first, second, tof_ps, kind] : records) {
    events.first.push_back(static_cast<std::uint32_t>(first));
    events.second.push_back(static_cast<std::uint32_t>(second));
    events.time_s.push_back(time);
    if (events.tof_fwhm_ps > 0) events.tof_ps.push_back(static_cast<float>(tof_ps));
    if (options_.randoms > 0) events.delayed.push_back(kind == -2 ? 1 : 0);
    scatters.push_back(static_cast<std::int32_t>(kind));
  }
  return events;
}

}  // namespace recko::pet
