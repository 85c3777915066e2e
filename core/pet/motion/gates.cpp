#include "core/pet/motion/gates.hpp"

#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "core/base/sampling.hpp"

namespace recko::pet {
namespace {

double median_step(std::span<const double> times) {
  std::vector<double> steps(times.size());
  std::adjacent_difference(times.begin(), times.end(), steps.begin());
  steps[0] = -HUGE_VAL;  // It is no step, and makes the median of an even count the lower one.
  return median_of(std::move(steps));
}

void add_cut(Cuts& cuts, double start_s, double end_s, Index gate) {
  if (end_s <= start_s) return;
  if (Cut* last = cuts.spans.empty() ? nullptr : &cuts.spans.back();
      last != nullptr && last->frame == gate && start_s - last->end_s() < 1e-9) {
    last->duration_s = end_s - last->start_s;
    return;
  }
  cuts.spans.push_back({{start_s, end_s - start_s}, gate});
}

/// Calls visit(start, end, value at the start, value at the end) for each piece between samples.
template <class Visit>
void for_each_piece(const Signal& signal, const Visit& visit) {
  const double longest = 10 * median_step(signal.time_s);
  for (std::size_t i = 1; i < signal.values.size(); ++i) {
    if (signal.time_s[i] - signal.time_s[i - 1] <= longest)
      visit(signal.time_s[i - 1], signal.time_s[i], signal.values[i - 1], signal.values[i]);
  }
}

}  // namespace

Cuts gates_by_phase(std::span<const double> triggers_s, Index count) {
  Cuts cuts{{}, count};
  if (triggers_s.size() < 2) return cuts;
  const double usual = median_step(triggers_s);
  for (std::size_t i = 1; i < triggers_s.size(); ++i) {
    const double length = triggers_s[i] - triggers_s[i - 1];
    const auto time_of = [&](Index gate) {
      return triggers_s[i - 1] + length * static_cast<double>(gate) / static_cast<double>(count);
    };
    for (Index gate = 0; gate < count && std::abs(length - usual) <= usual / 2; ++gate)
      add_cut(cuts, time_of(gate), time_of(gate + 1), gate);
  }
  return cuts;
}

// A swing must cross the middle half of the range between the quartiles, so noise makes none.
std::vector<double> peaks_of(const Signal& signal) {
  std::vector<double> sorted = signal.values;
  std::ranges::sort(sorted);
  const double low = sorted[sorted.size() / 4];
  const double high = sorted[3 * sorted.size() / 4];
  const double falls = low + (high - low) / 4;
  const double rises = high - (high - low) / 4;
  std::vector<double> peaks;
  // The top is the mean time of the part above that, which noise moves less than it does the
  // highest.
  double area = 0;
  double moment = 0;
  bool has_fallen = false;
  for (std::size_t i = 0; i < signal.values.size(); ++i) {
    const double above = std::max(0.0, signal.values[i] - rises);
    area += above;
    moment += above * signal.time_s[i];
    if (signal.values[i] > falls) continue;
    if (area > 0 && has_fallen) peaks.push_back(moment / area);
    area = moment = 0;
    has_fallen = true;
  }
  return peaks;
}

Cuts gates_by_amplitude(const Signal& signal, Index count, std::span<const Frame> frames) {
  const double step = (frames.back().end_s() - frames.front().start_s) / 2e5;
  const Cuts scan = Cuts::of(frames);
  std::vector<double> samples;
  for_each_piece(signal, [&](double start, double end, double from, double to) {
    const double first = std::ceil(std::max(start, frames.front().start_s) / step);
    for (Index k = 0;; ++k) {
      const double time = (first + static_cast<double>(k)) * step;
      if (time >= std::min(end, frames.back().end_s())) break;
      if (scan.frame_at(time) >= 0)
        samples.push_back(std::lerp(from, to, (time - start) / (end - start)));
    }
  });
  Cuts cuts{{}, count};
  if (samples.empty()) return cuts;
  std::ranges::sort(samples);
  std::vector<double> limits;
  for (Index gate = 1; gate < count; ++gate)
    limits.push_back(samples[gate * std::ssize(samples) / count]);
  for_each_piece(signal, [&](double start, double end, double from, double to) {
    const auto gate_of = [&](double value) {
      return std::ranges::upper_bound(limits, value) - limits.begin();
    };
    double time = start;
    for (Index gate = gate_of(from); gate != gate_of(to); gate += to > from ? 1 : -1) {
      const double limit = limits[to > from ? gate : gate - 1];
      const double crossing = std::lerp(start, end, (limit - from) / (to - from));
      add_cut(cuts, std::exchange(time, crossing), crossing, gate);
    }
    add_cut(cuts, time, end, gate_of(to));
  });
  return cuts;
}

Cuts gates_by_label(const Signal& signal) {
  std::set<double> found(signal.values.begin(), signal.values.end());
  const std::vector labels(found.lower_bound(0), found.end());
  Cuts cuts{{}, std::ssize(labels)};
  for (std::size_t i = 0; i < signal.values.size(); ++i) {
    if (signal.values[i] < 0) continue;
    add_cut(cuts, signal.time_s[i], i + 1 < signal.values.size() ? signal.time_s[i + 1] : 1e12,
            std::ranges::lower_bound(labels, signal.values[i]) - labels.begin());
  }
  return cuts;
}

Cuts within_frames(const Cuts& gates, std::span<const Frame> frames) {
  Cuts cuts{{}, gates.frames * std::ssize(frames)};
  for (Index frame = 0; frame < std::ssize(frames); ++frame) {
    const Frame& whole = frames[frame];
    for (auto cut = std::ranges::upper_bound(gates.spans, whole.start_s, {}, &Cut::end_s);
         cut != gates.spans.end() && cut->start_s < whole.end_s(); ++cut)
      add_cut(cuts, std::max(cut->start_s, whole.start_s), std::min(cut->end_s(), whole.end_s()),
              frame * gates.frames + cut->frame);
  }
  return cuts;
}

}  // namespace recko::pet
