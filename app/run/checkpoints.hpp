#pragma once

#include "app/run/job.hpp"
#include "app/run/stopping.hpp"

namespace recko {

/// Records in a file how it was made, as of the moment of the run at which it was taken.
using Provenance = std::function<void(io::Hdf5File&)>;
Provenance take_provenance(const Context& context);

/// checkpoint.file, or its default, which no other output.file shares.
io::Path checkpoint_path(const io::Deck& deck);

/// The deck, with the settings that its job keeps from an earlier run, such as that of `restart`.
io::Deck with_kept_settings(const Communicator& world, const io::Deck& deck,
                            const std::string& restart, Console& console);

/// A list from the checkpoint that the run will go on from, for a job that needs it while it reads.
/// It is empty if there is none.
std::vector<double> numbers_of_earlier_run(const Context& context, const std::string& name);

/// Saves and restores a job's state, in a checkpoint and the one before it. A checkpoint of another
/// run, or of a later step, is never pushed out: it gets a name of its own. All ranks call these,
/// unless noted.
class Checkpoints {
 public:
  Checkpoints(const Context& context, Job& job);

  const io::Path& path() const { return path_; }
  const io::Path& previous() const { return previous_; }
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
  std::optional<io::State> read_newest();
  void check_identity(const io::State& state);
  bool keep_apart(const io::Path& path, const io::State& next);
  io::State present_state();
  void store(const io::State& state, const Provenance& provenance);

  const Context& context_;
  Job& job_;
  io::Path path_;
  io::Path previous_;
  bool own_ = false;  // Whether the files that are there belong to this run.
  std::optional<std::pair<io::Path, Index>> ahead_;  // A later state of this run, and its steps.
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
