#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "core/base/timing.hpp"
#include "core/parallel/communicator.hpp"

namespace recko {

/// From now on the signals that ask a program to end only set a flag. A second SIGINT ends it.
void catch_stop_signals();

/// The name of the one that has come to this process, if any has.
std::optional<std::string> stop_signal();

/// Seconds from any of Slurm's forms; nothing for no limit.
std::optional<double> parse_walltime(const std::string& text);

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
  Stopwatch clock_;
  std::optional<double> walltime_;
  double longest_step_ = 0;
  double longest_checkpoint_ = 0;
};

/// Calls a function on a thread of its own as soon as a stop signal comes. mpirun kills its ranks
/// about a second after it has passed SIGTERM on, which may be long before a step ends.
class Standby {
 public:
  void offer(std::function<void()> action);

  /// After this the action is not running, and will not be called.
  void withdraw();

 private:
  void watch(const std::stop_token& token);

  std::mutex mutex_;
  std::condition_variable_any sleep_;
  std::function<void()> action_;
  std::jthread thread_;
};

}  // namespace recko
