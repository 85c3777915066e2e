#pragma once

#include <memory>

#include "app/hardware.hpp"
#include "core/base/timing.hpp"
#include "io/checkpoint.hpp"
#include "io/deck.hpp"

namespace recko {

struct Context {
  const Communicator& world;
  const Hardware& hardware;
  Console& console;
  io::Deck& deck;
  PhaseTimes& times;
  bool checking;  ///< For `recko check`: plan, but compute nothing and touch no GPU.
};

/// A job is a sequence of resumable steps. The run loop calls these in the order in which they
/// stand, on every rank unless noted.
class Job {
 public:
  virtual ~Job() = default;

  /// Reads the deck's keys and the inputs, and describes them.
  virtual void read() = 0;

  /// What a checkpoint must have in common with this run.
  virtual std::map<std::string, std::string> identity() const = 0;

  /// Takes a checkpoint to go on from.
  virtual void restore(io::State state) = 0;

  /// Prints the memory plan, and refuses a job that cannot fit.
  virtual void plan() = 0;

  /// Makes what is large.
  virtual void start() = 0;

  virtual std::string step_name() const = 0;
  virtual Index steps() const = 0;
  virtual Index steps_done() const = 0;
  virtual bool done() const { return steps_done() >= steps(); }

  /// Returns a few words on the step.
  virtual std::string step() = 0;

  /// On the root only. The run loop fills in the identity and the step count.
  virtual io::State save() const = 0;

  /// On the root only. `file` is output.file, or null if that is not HDF5.
  virtual void write_results(io::Hdf5File* file, io::Outputs& outputs) = 0;
};

struct JobKind {
  const char* name;
  const char* summary;
  const char* content;  ///< What output.file holds.
  bool uses_gpu;
  bool other_formats;  ///< Whether output.file may be in a format other than HDF5.
  io::Schema (*keys)();
  std::unique_ptr<Job> (*make)(const Context& context);
};

const std::vector<JobKind>& job_kinds();

}  // namespace recko
