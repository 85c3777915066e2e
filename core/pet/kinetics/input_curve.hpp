#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "core/pet/data/scan_notes.hpp"

namespace recko::pet {

/// Samples in order of time, with straight lines between them.
struct InputCurve {
  std::vector<double> time_s;
  std::vector<double> values;

  /// Before the first sample it is 0, and after the last it keeps that value.
  double at(double time) const {
    const auto after = std::ranges::upper_bound(time_s, time) - time_s.begin();
    if (after == 0) return 0;
    if (after == std::ssize(time_s)) return values.back();
    return std::lerp(values[after - 1], values[after],
                     (time - time_s[after - 1]) / (time_s[after] - time_s[after - 1]));
  }

  void add(double time, double value) {
    time_s.push_back(time);
    values.push_back(value);
  }
};

/// A curve that is flat within each frame, and so has the frames' integrals.
InputCurve curve_of_frames(std::span<const Frame> frames, std::span<const double> means);

/// What a decay-corrected frame shows of a curve: its mean, weighted by the decay.
class FrameMeans {
 public:
  FrameMeans(const InputCurve& input, std::span<const Frame> frames,
             std::optional<double> half_life_s);

  std::vector<double> of_input() const { return of(values_); }

  /// Of the input convolved with exp(-rate t), in minutes. With a rate of 0 that is its integral.
  std::vector<double> of_response(double rate_per_min) const;

 private:
  std::vector<double> of(std::span<const double> values) const;

  std::vector<Frame> frames_;
  double decay_per_s_;
  std::vector<double> time_s_;  // Every sample, every frame's ends, and even steps.
  std::vector<double> values_;
};

}  // namespace recko::pet
