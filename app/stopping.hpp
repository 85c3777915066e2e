#pragma once

#include <optional>
#include <string>

#include "core/base/timing.hpp"
#include "core/parallel/communicator.hpp"

namespace recko {

/// From now on SIGTERM, SIGUSR1 and SIGINT only set a flag. A second SIGINT ends the process.
void catch_stop_signals();

/// Seconds from "[HH:]MM:SS", or Slurm's "D-HH:MM:SS".
double parse_walltime(const std::string& text);

/// For a job whose tasks go on between its steps. A step then counts any number of them, even none,
/// and only the root holds the job's state.
class BackgroundWork {
 public:
  virtual ~BackgroundWork() = default;

  /// In seconds: how long wind_down() may take.
  virtual double longest_task() const = 0;

  /// Starts nothing more, and counts what was running among the steps done. All ranks call it.
  virtual void wind_down() = 0;
};

/// Decides, between steps, whether the run must stop.
class StopRule {
 public:
  StopRule(const Stopwatch& since_start, std::optional<double> walltime)
      : clock_(since_start), walltime_(walltime) {}

  void note_step(double seconds) { longest_step_ = std::max(longest_step_, seconds); }
  void note_checkpoint(double seconds) {
    longest_checkpoint_ = std::max(longest_checkpoint_, seconds);
  }

  /// The reason, if any rank has one. All ranks call it and get the same answer.
  std::optional<std::string> reason(const Communicator& world) const;

 private:
  const Stopwatch& clock_;
  std::optional<double> walltime_;
  double longest_step_ = 0;
  double longest_checkpoint_ = 0;
};

}  // namespace recko
