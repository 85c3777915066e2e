#pragma once

#include "app/run/checkpoint_files.hpp"
#include "app/run/standby.hpp"

namespace recko {

/// Saves and restores a job's state. All ranks call these, unless noted.
class Checkpoints {
 public:
  Checkpoints(const Context& context, Job& job);

  const CheckpointFiles& files() const { return files_; }
  bool periodic() const { return every_steps_ > 0 || every_seconds_ > 0; }

  /// Gives the job the state in a file, or with "auto" the newest valid one, if there is any.
  void restore(const std::string& restart);

  /// After a step that began with `before` steps done.
  bool due(Index before) const;

  /// Does nothing if this step is already saved.
  void write();

  /// For the root alone. Returns false, and writes nothing, if the job has no state.
  bool write_alone();

  /// Before a step that may take this long: keeps a copy of the state, which a signal has written
  /// at once. It does so only where that is needed, and cheap beside the work since the last copy.
  void stand_by(double step_seconds);

 private:
  const std::map<std::string, std::string>& identity();
  void check_identity(const io::State& state);
  io::State present_state();
  void store(const io::State& state, const Provenance& provenance);

  const Context& context_;
  Job& job_;
  CheckpointFiles files_;
  Index every_steps_;
  double every_seconds_;
  Stopwatch since_last_;
  Index saved_step_ = -1;
  Index stored_step_ = -1;  // On the root, also by the standby.
  std::map<std::string, std::string> identity_;
  Stopwatch since_copy_;
  double copy_seconds_ = 0;
  Standby standby_;  // Last, so that it ends before what it uses.
};

}  // namespace recko
