#include "core/pet/kinetics/input_curve.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace recko::pet {

InputCurve curve_of_frames(std::span<const Frame> frames, std::span<const double> means) {
  InputCurve curve;
  for (std::size_t f = 0; f < frames.size(); ++f) {
    for (const double part : {1e-4, 1 - 1e-4})
      curve.add(frames[f].start_s + part * frames[f].duration_s, means[f]);
  }
  return curve;
}

FrameMeans::FrameMeans(const InputCurve& input, std::span<const Frame> frames,
                       std::optional<double> half_life_s)
    : frames_(frames.begin(), frames.end()),
      decay_per_s_(half_life_s ? std::numbers::ln2 / *half_life_s : 0),
      time_s_(input.time_s) {
  constexpr int steps = 8000;
  for (const Frame& frame : frames) time_s_.insert(time_s_.end(), {frame.start_s, frame.end_s()});
  const double start = std::min(input.time_s[0], frames[0].start_s);
  const double end = time_s_.back();
  for (int i = 1; i < steps; ++i) time_s_.push_back(start + (end - start) * i / steps);
  // So that a curve which starts with a jump does not rise before it.
  time_s_.push_back(std::nextafter(input.time_s[0], -1e300));
  std::ranges::sort(time_s_);
  for (const double time : time_s_) values_.push_back(input.at(time));
}

std::vector<double> FrameMeans::of_response(double rate_per_min) const {
  std::vector<double> response(time_s_.size());
  for (std::size_t i = 1; i < response.size(); ++i) {
    const double minutes = (time_s_[i] - time_s_[i - 1]) / 60;
    response[i] =
        (response[i - 1] + minutes / 2 * values_[i - 1]) * std::exp(-rate_per_min * minutes) +
        minutes / 2 * values_[i];
  }
  return of(response);
}

std::vector<double> FrameMeans::of(std::span<const double> values) const {
  std::vector<double> means;
  for (const auto& [start, duration] : frames_) {
    double sum = 0;
    double weights = 0;
    for (auto i = std::ranges::upper_bound(time_s_, start) - time_s_.begin();
         i < std::ssize(time_s_) && time_s_[i] <= start + duration; ++i) {
      const double weight = (time_s_[i] - time_s_[i - 1]) *
                            std::exp(-decay_per_s_ * ((time_s_[i] + time_s_[i - 1]) / 2 - start));
      sum += weight * (values[i] + values[i - 1]) / 2;
      weights += weight;
    }
    means.push_back(weights > 0 ? sum / weights : 0);
  }
  return means;
}

}  // namespace recko::pet
