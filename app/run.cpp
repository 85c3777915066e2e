#include "app/run.hpp"

#include <algorithm>
#include <set>

#include "app/checkpoints.hpp"
#include "app/commands.hpp"
#include "app/run_keys.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "io/formats.hpp"
#include "io/recko_file.hpp"

namespace recko {
namespace {

HardwareOptions options_for(const io::Deck& deck, bool with_gpu) {
  HardwareOptions options = hardware_options(deck);
  if (!with_gpu || !kind_of(deck).uses_gpu) options.max_gpus = 0;
  return options;
}

/// The files that a job's own keys in [output] name.
std::map<std::string, std::string> further_outputs(const io::Deck& deck) {
  std::map<std::string, std::string> names;
  for (const io::Key& key : deck.schema()) {
    if (key.type == io::Key::Type::output && key.name.starts_with("output.") &&
        key.name != "output.file" && deck.given(key.name))
      names[key.name] = deck.get<std::string>(key.name);
  }
  return names;
}

std::vector<std::string> output_names(const io::Deck& deck) {
  auto names = deck.get<std::vector<std::string>>("output.export");
  names.insert(names.begin(), deck.get<std::string>("output.file"));
  for (const auto& [key, name] : further_outputs(deck)) names.push_back(name);
  return names;
}

/// No output may replace an input, or another output.
void check_output_names(const io::Deck& deck, const io::Path& checkpoint) {
  const auto real_name = [](const std::string& name) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(io::Location(name).path),
                                             ignored);
  };
  std::map<io::Path, std::string> taken;
  for (const io::Key& key : deck.schema()) {
    const bool is_input =
        key.type == io::Key::Type::input || key.type == io::Key::Type::real_or_input;
    if (const auto name = deck.find<std::string>(key.name); name && is_input)
      taken[real_name(*name)] = key.name;
  }
  const auto claim = [&](const std::string& name, const char* key) {
    const auto [other, is_new] = taken.try_emplace(real_name(name), key);
    if (!is_new)
      deck.refuse(key, fmt::format("would replace {}, which {} names too", name, other->second));
  };
  if (!io::Location(deck.get<std::string>("output.file")).object.empty())
    deck.refuse("output.file", "must name a whole file");
  claim(deck.get<std::string>("output.file"), "output.file");
  claim(checkpoint, "checkpoint.file");
  for (const std::string& name : deck.get<std::vector<std::string>>("output.export"))
    claim(name, "output.export");
  for (const auto& [key, name] : further_outputs(deck)) claim(name, key.c_str());
}

void write_results(const Context& context, Job& job) {
  const Region region("write");
  Stopwatch watch;
  const JobKind& kind = kind_of(context.deck);
  const io::Path path = context.deck.get<std::string>("output.file");
  io::Outputs outputs;
  std::optional<io::Hdf5File> file;
  if (!kind.other_formats || !io::names_other_format(path))
    file.emplace(outputs.add(path), io::Hdf5File::Mode::create);
  job.write_results(file ? &*file : nullptr, outputs);
  context.times[Phase::write] += watch.lap();
  if (file) {
    io::stamp(*file, kind.content);
    write_provenance(*file, context);
    file->close();
  }
  outputs.commit();
  context.times[Phase::write] += watch.lap();
  for (const std::string& name : output_names(context.deck)) context.console.say("wrote {}", name);
}

/// Returns why it stopped early, if it did.
std::optional<std::string> take_steps(const Context& context, Job& job, Checkpoints& checkpoints,
                                      StopRule& stop) {
  const Stopwatch all;
  auto* background = dynamic_cast<BackgroundWork*>(&job);
  for (const Index first = job.steps_done(); !job.done();) {
    if (auto reason = stop.reason(context.world)) {
      checkpoints.write();  // At once, because a kill may follow the signal.
      if (background != nullptr) background->wind_down();
      checkpoints.write();
      return reason;
    }
    Stopwatch watch;
    const Index before = job.steps_done();
    const std::string details = job.step();
    const double seconds = watch.lap();
    stop.note_step(seconds + (background != nullptr ? background->longest_task() : 0));
    if (job.steps_done() == before && !job.done()) continue;
    const Index taken = std::max<Index>(1, job.steps_done() - first);
    const Index left = job.done() ? 0 : job.steps() - job.steps_done();
    context.console.progress(job.step_name(), job.steps_done(), job.steps(),
                             fmt::format("{}  time {}  left {}", details, format_seconds(seconds),
                                         format_seconds(all.seconds() * static_cast<double>(left) /
                                                        static_cast<double>(taken))));
    // The last step is saved too, so that the run can be extended.
    if (job.done() ? checkpoints.periodic() : checkpoints.due(before)) {
      checkpoints.write();
      stop.note_checkpoint(watch.seconds());
    }
  }
  return std::nullopt;
}

void print_times(const Context& context, double whole) {
  context.console.say("time of each phase");
  for (const Phase phase : kind_of(context.deck).phases) {
    if (phase == Phase::simulate && context.times[phase] == 0) continue;
    context.console.say("  {:<12}{:>10}", name_of(phase), format_seconds(context.times[phase]));
  }
  context.console.say("  {:<12}{:>10}", "other",
                      format_seconds(std::max(0.0, whole - context.times.total())));
  context.console.say("  {:<12}{:>10}", "total", format_seconds(whole));
}

}  // namespace

Status run_job(const Context& context, const std::string& restart, StopRule& stop) {
  const auto job = kind_of(context.deck).make(context);
  Checkpoints checkpoints(context, *job);
  check_output_names(context.deck, checkpoints.path());
  if (context.world.is_root()) {
    for (const std::string& name : output_names(context.deck))
      io::require_writable(io::Location(name).path);
    io::require_writable(checkpoints.path());
  }
  job->read();
  if (!restart.empty()) checkpoints.restore(restart);
  job->plan();
  job->start();

  const auto reason = take_steps(context, *job, checkpoints, stop);
  if (reason) {
    context.console.say("stopped by {} after {} {} of {}; --restart auto goes on from {}", *reason,
                        job->step_name(), job->steps_done(), job->steps(),
                        checkpoints.path().string());
  } else if (context.world.is_root()) {
    write_results(context, *job);
  }
  return reason ? Status::stopped : Status::finished;
}

Status run_command(const Communicator& world, const RunArguments& arguments,
                   const Stopwatch& since_start) {
  StopRule stop(since_start, arguments.walltime.empty()
                                 ? std::nullopt
                                 : std::optional(parse_walltime(arguments.walltime)));
  io::Deck deck = read_deck(arguments.deck, arguments.overrides);
  if (deck.changed("parallel.gpu_aware_mpi") && !world.gpu_aware()) {
    deck.refuse(
        "parallel.gpu_aware_mpi",
        "needs a run under an MPI library with CUDA support, which this is not; leave it false");
  }
  Console console(world.is_root());
  console.say("recko {}: job {} from {}", io::program_version(), deck.job(), arguments.deck);
  const Hardware hardware(world, options_for(deck, true));
  hardware.report(console);

  PhaseTimes times;
  const Context context{world, hardware, console, deck, times, false};
  const Status status = run_job(context, arguments.restart, stop);
  print_times(context, since_start.seconds());
  world.max(0);  // No rank reports success before the root has.
  return status;
}

void check_command(const Communicator& world, const RunArguments& arguments) {
  io::Deck deck = read_deck(arguments.deck, arguments.overrides);
  Console console(world.is_root());
  const Hardware hardware(world, options_for(deck, false));
  PhaseTimes times;
  const Context context{world, hardware, console, deck, times, true};
  const auto job = kind_of(deck).make(context);
  check_output_names(deck, Checkpoints(context, *job).path());
  job->read();
  console.say("\n{}", deck.resolved());
  job->plan();
  console.say("{} is valid", arguments.deck);
}

void devices_command(const Communicator& world, const RunArguments& arguments) {
  if (arguments.deck.empty() && !arguments.overrides.empty())
    fail(Status::usage, "--set needs a deck");
  Console console(world.is_root());
  const HardwareOptions options =
      arguments.deck.empty() ? HardwareOptions{}
                             : options_for(read_deck(arguments.deck, arguments.overrides), true);
  Hardware(world, options).report(console);
}

}  // namespace recko
