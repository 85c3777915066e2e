#include "core/pet/corrections/dead_time.hpp"

#include <map>
#include <numeric>

#include "core/base/error.hpp"
#include "core/pet/corrections/calibration.hpp"

namespace recko::pet {

std::optional<double> DeadTime::live_part(double counts_per_s, double decays) const {
  constexpr int moments = 16;
  // Both are in units of 1 / seconds, and the arrivals are those at the start.
  const auto counted = [&](double arrivals) {
    double sum = 0;
    for (int i = 0; i < moments; ++i) {
      const double now = arrivals * std::exp(-decays * (i + 0.5) / moments);
      sum += is_paralysable ? now * std::exp(-now) : now / (1 + now);
    }
    return sum / moments;
  };
  const double wanted = counts_per_s * seconds;
  if (wanted < 1e-9) return 1;
  const double slope = counted(1e-12) / 1e-12;
  // This rises to the lowest solution. Beyond a loss of 90% no model of dead time holds.
  double arrivals = wanted / slope;
  for (int round = 0; round < 1000 && wanted > 0.1 * slope * arrivals; ++round) {
    const double factor = wanted / counted(arrivals);
    if (factor < 1 + 1e-7) return wanted / (slope * arrivals);
    arrivals *= factor;
  }
  return std::nullopt;
}

LiveTime live_time_of(const CrystalTable& table, const Singles& singles, const DeadTime& dead,
                      std::span<const double> decays) {
  const Index crystals = std::ssize(singles[0]);
  const auto counter_of = [&](Index i) {
    return table.crystals[i].module >= 0 ? -1 - Index{table.crystals[i].module} : i;
  };
  LiveTime live{{}, std::vector<float>(crystals)};
  std::vector<double> totals;
  for (const auto& rates : singles)
    totals.push_back(std::accumulate(rates.begin(), rates.end(), 1e-30));
  const double all = std::accumulate(totals.begin(), totals.end(), 0.0);
  for (std::size_t frame = 0; frame < singles.size(); ++frame) {
    std::map<Index, double> parts;
    for (Index i = 0; i < crystals; ++i) parts[counter_of(i)] += singles[frame][i];
    double arrivals = 1e-30;
    for (auto& [counter, value] : parts) {
      const auto part = dead.live_part(value, decays[frame]);
      if (!part)
        fail(Status::data,
             "a detector counts {:.4g} singles a second in frame {}, which is too many for a dead "
             "time of {:g} ns; check both",
             value, frame, 1e9 * dead.seconds);
      arrivals += value / *part;
      value = *part;
    }
    const double mean = totals[frame] / arrivals;
    live.frames.push_back(mean * mean);
    for (Index i = 0; i < crystals; ++i)
      live.crystals[i] += static_cast<float>(parts[counter_of(i)] / mean * totals[frame] / all);
  }
  return live;
}

// The mean of the square of a falling rate is (x / 2) coth(x / 2) times the square of its mean.
double live_part_of(const LiveLog& log, const Frame& frame, std::optional<double> half_life_s) {
  const Calibration decay{.half_life_s = half_life_s, .reference_s = frame.start_s};
  double alive = 0;
  double all = 0;
  std::pair nearest{-std::numeric_limits<double>::max(), 1.0};
  for (std::size_t i = 0; i < log.of_pairs.size(); ++i) {
    const double start = std::max(frame.start_s, log.start_s[i]);
    const double shared_s = std::min(frame.end_s(), log.start_s[i] + log.duration_s[i]) - start;
    nearest = std::max(nearest, {shared_s, log.of_pairs[i]});
    if (shared_s <= 0) continue;
    alive += log.of_pairs[i] * decay.decayed_seconds({start, shared_s});
    all += decay.decayed_seconds({start, shared_s});
  }
  return all > 0 ? alive / all : nearest.second;
}

std::vector<double> randoms_from_singles(std::vector<double> rates, double window_s,
                                         double duration_s, double decays) {
  const double excess = decays > 1e-6 ? decays / 2 / std::tanh(decays / 2) : 1;
  for (double& rate : rates) rate *= std::sqrt(window_s * duration_s * excess);
  return rates;
}

}  // namespace recko::pet
