#include "app/run/run.hpp"

#include <algorithm>

#include "app/run/run_keys.hpp"
#include "app/run/run_outputs.hpp"
#include "app/run/setup_watch.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko {
namespace {

HardwareOptions options_for(const io::Deck& deck, bool with_gpu) {
  HardwareOptions options = hardware_options(deck);
  const JobKind& kind = kind_of(deck);
  const bool uses_gpu = kind.uses_gpu || (kind.gpu_key != nullptr && deck.given(kind.gpu_key));
  if (!with_gpu || !uses_gpu) options.max_gpus = 0;
  return options;
}

/// Returns why it stopped early, if it did.
std::optional<std::string> take_steps(const Context& context, Job& job, Checkpoints& checkpoints,
                                      StopRule& stop) {
  const Stopwatch all;
  double seconds = job.steps() > 1 ? job.first_step_seconds(context.times.total()) : 0;
  for (const Index first = job.steps_done(); !job.done();) {
    if (auto reason = stop.reason(context.world)) {
      checkpoints.write();  // At once, because a kill may follow the signal.
      job.wind_down();
      checkpoints.write();
      return reason;
    }
    checkpoints.stand_by(seconds);
    Stopwatch watch;
    const Index before = job.steps_done();
    const std::string details = job.step();
    seconds = watch.lap();
    stop.note_step(seconds + job.longest_task());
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
    if ((phase == Phase::simulate || phase == Phase::scatter) && context.times[phase] == 0)
      continue;
    context.console.say("  {:<12}{:>10}", name_of(phase), format_seconds(context.times[phase]));
  }
  context.console.say("  {:<12}{:>10}", "other",
                      format_seconds(std::max(0.0, whole - context.times.total())));
  context.console.say("  {:<12}{:>10}", "total", format_seconds(whole));
}

}  // namespace

Status run_job(const Context& context, StopRule& stop) {
  const std::string& restart = context.restart;
  const auto job = kind_of(context.deck).make(context);
  Checkpoints checkpoints(context, *job);
  const RunOutputs outputs(context, *job, checkpoints);
  SetupWatch watch(context.console);
  job->read();
  outputs.check_files();
  if (!restart.empty()) {
    checkpoints.restore(restart);
    outputs.check_restart(restart);
  }
  if (context.checking) context.console.say("\n{}", context.resolved.text());
  job->plan();
  if (context.checking) return Status::finished;
  watch.only_shows = true;
  while (job->prepare()) {
    const auto reason = stop.reason(context.world);
    if (!reason) continue;
    checkpoints.write();
    context.console.say("stopped by {} before the first {}; --restart auto goes on from {}",
                        *reason, job->step_name(), checkpoints.path().string());
    return Status::stopped;
  }
  watch.only_shows = false;
  job->start();

  const auto reason = take_steps(context, *job, checkpoints, stop);
  if (reason) {
    context.console.say("stopped by {} after {} {} of {}; --restart auto goes on from {}", *reason,
                        job->step_name(), job->steps_done(), job->steps(),
                        checkpoints.path().string());
  } else {
    outputs.write();
  }
  return reason ? Status::stopped : Status::finished;
}

Status run_command(const Communicator& world, const RunArguments& arguments,
                   const Stopwatch& since_start) {
  const auto walltime = parse_walltime(arguments.walltime);
  StopRule stop(since_start, walltime);
  io::Deck deck = read_deck(arguments.deck, arguments.overrides);
  if (deck.changed("parallel.gpu_aware_mpi") && !world.gpu_aware()) {
    deck.refuse(
        "parallel.gpu_aware_mpi",
        "needs a run under an MPI library with CUDA support, which this is not; leave it false");
  }
  Console console(world.is_root());
  console.say("recko {}: job {} from {}", io::program_version(), deck.job(), arguments.deck);
  if (walltime) console.say("wall time: {:.0f} s", *walltime);
  deck = with_kept_settings(world, deck, arguments.restart, console);
  const Hardware hardware(world, options_for(deck, true));
  hardware.report(console);

  PhaseTimes times;
  io::ResolvedDeck resolved(deck);
  const Context context{world, hardware, console, deck, resolved, times, false, arguments.restart};
  const Status status = run_job(context, stop);
  print_times(context, since_start.seconds());
  world.max(0);  // No rank reports success before the root has.
  return status;
}

void check_command(const Communicator& world, const RunArguments& arguments) {
  Console console(world.is_root());
  const io::Deck deck =
      with_kept_settings(world, read_deck(arguments.deck, arguments.overrides), "", console);
  const Hardware hardware(world, options_for(deck, false));
  PhaseTimes times;
  io::ResolvedDeck resolved(deck);
  StopRule never({}, std::nullopt);
  run_job({world, hardware, console, deck, resolved, times, true}, never);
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
