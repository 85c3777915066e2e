#pragma once

#include <array>
#include <chrono>
#include <numeric>

namespace recko {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  /// Returns the seconds since the last lap, and starts the next.
  double lap() {
    const auto before = start_;
    start_ = Clock::now();
    return std::chrono::duration<double>(start_ - before).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

enum class Phase {
  read,
  simulate,
  scatter,
  build,
  copy,
  sensitivity,
  forward,
  back,
  reduce,
  update,
  write,
  analyse,
  factorise,
  solve,
  find,
  fit,
  diagonalise,
  verify
};

inline constexpr std::array phase_names{
    "read",      "simulate", "scatter", "build",  "copy",        "sensitivity",
    "forward",   "back",     "reduce",  "update", "write",       "analyse",
    "factorise", "solve",    "find",    "fit",    "diagonalise", "verify"};

constexpr const char* name_of(Phase phase) { return phase_names[static_cast<int>(phase)]; }

/// Seconds spent in each phase.
struct PhaseTimes {
  std::array<double, phase_names.size()> seconds{};

  double& operator[](Phase phase) { return seconds[static_cast<int>(phase)]; }
  double total() const { return std::accumulate(seconds.begin(), seconds.end(), 0.0); }

  /// Shares out `wall` seconds in the proportions of `sample`. This serves phases that alternate
  /// too quickly to be timed throughout, or that overlap on several threads.
  void add_shares(const PhaseTimes& sample, double wall) {
    const double whole = sample.total();
    if (whole <= 0) return;
    for (std::size_t i = 0; i < seconds.size(); ++i) seconds[i] += wall * sample.seconds[i] / whole;
  }

  PhaseTimes& operator+=(const PhaseTimes& other) {
    for (std::size_t i = 0; i < seconds.size(); ++i) seconds[i] += other.seconds[i];
    return *this;
  }
};

}  // namespace recko
