#pragma once

#include <optional>

#include "app/job.hpp"

namespace recko {

/// Records how a file was made: the resolved deck, the backend, the ranks and the phases' times.
void write_provenance(io::Hdf5File& file, const Context& context);

/// A run's checkpoint, and the one before it. All ranks call these; only the root touches the
/// files.
class Checkpoints {
 public:
  Checkpoints(const Context& context, Job& job);

  const io::Path& path() const { return path_; }
  bool periodic() const { return every_steps_ > 0 || every_seconds_ > 0; }

  /// Gives the job the state in a file, or with "auto" the newest valid one, if there is any.
  void restore(const std::string& restart);

  /// After a step that began with `before` steps done.
  bool due(Index before) const;

  /// Does nothing if this step is already saved.
  void write();

 private:
  std::optional<io::State> read_newest();
  void check_identity(const io::State& state) const;

  const Context& context_;
  Job& job_;
  io::Path path_;
  io::Path previous_;
  Index every_steps_;
  double every_seconds_;
  Stopwatch since_last_;
  Index saved_step_ = -1;
  std::string source_;
  bool newest_is_damaged_ = false;
  std::map<std::string, std::string> identity_;
};

}  // namespace recko
