#pragma once

#include <memory>

#include "app/run/hardware.hpp"
#include "core/base/timing.hpp"
#include "io/deck/draft.hpp"
#include "io/deck/setting.hpp"
#include "io/hdf5/checkpoint.hpp"

namespace recko {

struct Context {
  const Communicator& world;
  const Hardware& hardware;
  Console& console;
  const io::Deck& deck;
  io::ResolvedDeck& resolved;
  PhaseTimes& times;
  bool checking;          ///< For `recko check`: plan, but compute nothing and touch no GPU.
  std::string restart{};  ///< The checkpoint that the run will go on from, or "auto".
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

  /// Does the next part of any long work that comes before start(), and that save() can keep.
  /// Returns false if there was none left.
  virtual bool prepare() { return false; }

  /// Makes what is large.
  virtual void start() = 0;

  virtual std::string step_name() const = 0;
  virtual Index steps() const = 0;
  virtual Index steps_done() const = 0;
  virtual bool done() const { return steps_done() >= steps(); }

  /// Returns a few words on the step.
  virtual std::string step() = 0;

  /// On the root only, as are those below. The run loop fills in the identity and the step count.
  virtual io::State save() const = 0;

  /// Makes safe any file that the saved state refers to. It may be called during a later step.
  virtual void secure_saved() {}

  /// Fills output.file, if that is HDF5.
  virtual void write_results(io::Hdf5File& file) = 0;

  /// Then, for each other output that the deck names.
  virtual void write_export(const std::string& /*name*/, io::Outputs& /*outputs*/) {}

  /// The files that write_export() will write. It is asked after read().
  virtual io::OutputFiles files_of(const io::Path& export_path) const { return {{export_path}}; }

  /// For a job whose tasks go on between its steps. A step then counts any number of them, even
  /// none, and only the root holds the job's state.
  virtual bool works_in_background() const { return false; }

  /// A guess. Where nothing else is known, the time of the set-up is a hint.
  virtual double first_step_seconds(double set_up_seconds) const { return set_up_seconds; }

  /// In seconds: how long wind_down() may take.
  virtual double longest_task() const { return 0; }

  /// Starts nothing more, and counts what was running among the steps done. All ranks call it.
  virtual void wind_down() {}
};

template <class Kind>
std::unique_ptr<Job> make_job(const Context& context) {
  return std::make_unique<Kind>(context);
}

/// A run of a second or two whose result is known, for `recko selftest`.
struct KnownAnswer {
  std::string what;
  std::string deck;  ///< TOML that has no [output] or [checkpoint].
  double tolerance;
  double (*error)(const io::Hdf5File& result);
  void (*write_inputs)(const io::Path& folder) = nullptr;  ///< The files that the deck names.
};

/// `recko convert`, or without `to`, `recko info`.
struct FileRequest {
  std::string from;
  std::string to{};
  std::string like{};
  std::vector<Index> shape{};
  std::vector<double> voxel_size_mm{};
  std::string select = "all";
  std::string patient_position{};
  bool force = false;
};

/// How sure a job is that a request is for it.
struct FileClaim {
  enum class Ground { none, ending, likeness, header, own_content };
  Ground ground = Ground::none;
  const char* format = nullptr;
};

struct JobKind {
  const char* name;
  const char* summary;
  const char* content = "result";  ///< What output.file holds.
  bool uses_gpu = true;
  const char* gpu_key = nullptr;  ///< A deck that gives this key uses one all the same.
  io::Schema (*keys)();
  std::vector<io::Exclusion> exclusions{};
  std::unique_ptr<Job> (*make)(const Context& context);
  std::vector<Phase> phases;  ///< Those that it reports.
  KnownAnswer (*known_answer)() = nullptr;

  /// Values, in TOML, that a run keeps from an earlier one that it builds on, unless the deck gives
  /// others. The checkpoint is null unless it resumes.
  std::map<std::string, std::string> (*kept_settings)(const io::Deck& deck,
                                                      const io::State* checkpoint) = nullptr;

  /// `recko info`, `recko convert` and `recko init` for the job's own formats.
  FileClaim (*claim)(const FileRequest& request) = nullptr;
  void (*describe)(const std::string& file) = nullptr;
  void (*convert)(const FileRequest& request, io::Outputs& outputs) = nullptr;
  io::Draft (*draft)(const std::vector<std::string>& files) = nullptr;

  /// Enters the files that an input's header names in the ledger of inputs.
  void (*note_parts)(const io::Path& input) = nullptr;

  /// Whether output.file is to be in a format other than HDF5.
  bool (*names_other_format)(const io::Path& output) = nullptr;
};

const std::vector<JobKind>& job_kinds();
const JobKind& kind_of(const io::Deck& deck);

/// Protects a file, and those that its header names, whether they are read or not.
void note_as_input(const io::Location& location);

}  // namespace recko
