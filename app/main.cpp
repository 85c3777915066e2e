#include <CLI/CLI.hpp>
#include <csignal>

#include "app/bench/benchmark.hpp"
#include "app/commands/commands.hpp"
#include "app/run/on_root.hpp"
#include "app/run/run.hpp"
#include "app/run/run_keys.hpp"
#include "app/run/stopping.hpp"
#include "core/base/error.hpp"
#include "core/parallel/launcher.hpp"
#include "io/files/outputs.hpp"

namespace recko {
namespace {

struct Arguments {
  RunArguments run;
  FileRequest convert;
  bench::Request bench;
  std::vector<std::string> jobs;
  std::string file;
  std::vector<std::string> files;
  bool markdown = false;
};

void add_overrides(CLI::App& command, const char* help, std::vector<std::string>& overrides) {
  command.add_option("--set", overrides, help)
      ->type_name("SECTION.KEY=VALUE")
      ->allow_extra_args(false);
}

CLI::App* add_deck_command(CLI::App& app, const char* name, const char* summary,
                           RunArguments& arguments, bool needs_deck) {
  CLI::App* command = app.add_subcommand(name, summary);
  command->add_option("DECK", arguments.deck, "A TOML deck")->required(needs_deck);
  add_overrides(*command, "Override a key of the deck", arguments.overrides);
  return command;
}

void add_commands(CLI::App& app, Arguments& arguments) {
  CLI::App* run = add_deck_command(app, "run", "Run a deck", arguments.run, true);
  run->add_option("--restart", arguments.run.restart,
                  "Go on from a checkpoint; auto takes the newest valid one, if any")
      ->type_name("FILE|auto");
  run->add_option(
         "--walltime", arguments.run.walltime,
         "Stop with a checkpoint before this much time has passed, in any of Slurm's forms")
      ->type_name("TIME");
  run->footer([] { return deck_reference(false); });
  add_deck_command(app, "check", "Validate a deck; print it resolved, with its memory plan",
                   arguments.run, true)
      ->footer([] { return deck_reference(false); });
  add_deck_command(app, "devices", "Show what each rank would use", arguments.run, false);
  app.add_subcommand("keys", "List the keys of a deck")
      ->add_flag("--markdown", arguments.markdown, "As Markdown");
  app.add_subcommand("init", "Print a deck for some files, with comments")
      ->add_option("FILE", arguments.files, "The counts, and whatever else belongs to the scan")
      ->required();
  app.add_subcommand("info", "Describe a file")
      ->add_option("FILE", arguments.file, "Any file that recko reads or writes")
      ->required();

  CLI::App* convert =
      app.add_subcommand("convert", "Convert a matrix, an image, a measurement or events");
  convert->add_option("IN", arguments.convert.from, "Its format is recognised by its content")
      ->required();
  convert->add_option("OUT", arguments.convert.to, "Its ending chooses the format")->required();
  convert->add_flag("--force", arguments.convert.force, "Replace OUT if it exists");
  convert->add_option("--select", arguments.convert.select,
                      "Which of GATE's events to keep, as data.select has it");
  convert->add_option("--patient-position", arguments.convert.patient_position,
                      "For DICOM: hfs, hfp, ffs or ffp, if IN has the scanner's axes");
  auto* like = convert->add_option("--like", arguments.convert.like,
                                   "A file with the grid or the geometry that IN lacks");
  auto* shape = convert->add_option("--shape", arguments.convert.shape, "Voxels along x, y and z")
                    ->expected(3)
                    ->delimiter(',')
                    ->excludes(like);
  convert
      ->add_option("--voxel-size-mm", arguments.convert.voxel_size_mm,
                   "Along x, y and z; by default 1")
      ->expected(3)
      ->delimiter(',')
      ->needs(shape);

  std::vector<std::string> names;
  for (const bench::Benchmark& benchmark : bench::benchmarks()) names.emplace_back(benchmark.name);
  CLI::App* bench =
      app.add_subcommand("bench", "Time recko beside its peers, and check the results");
  bench->add_option("NAME", arguments.bench.name, "The benchmark")
      ->required()
      ->check(CLI::IsMember(names));
  bench->add_option("--size", arguments.bench.size, "The size of the problems")
      ->check(CLI::IsMember({"small", "full"}))
      ->capture_default_str();
  bench->add_option("--json", arguments.bench.json, "Also write the figures to this file");
  bench->add_option("--cases", arguments.bench.cases, "Run only these, separated by commas")
      ->delimiter(',')
      ->allow_extra_args(false);
  bench
      ->add_option("--bandwidth", arguments.bench.network.gb_per_second,
                   "For `scaling`: of each rank's link, in GB/s")
      ->check(CLI::Range(1e-3, 1e6))
      ->capture_default_str();
  bench
      ->add_option("--latency", arguments.bench.network.latency_us,
                   "For `scaling`: of a message, in microseconds")
      ->check(CLI::Range(0.0, 1e6))
      ->capture_default_str();
  bench->add_flag("--host", arguments.bench.host, "Time the CPU's paths, even if there is a GPU");

  CLI::App* selftest =
      app.add_subcommand("selftest", "Run a case with a known answer for each job");
  selftest->add_option("JOB", arguments.jobs, "Only these jobs")
      ->check(CLI::IsMember(jobs_with_known_answers()));
  add_overrides(*selftest, "Override a key of every case's deck", arguments.run.overrides);
}

/// A launcher lets each process start MPI only once, so other commands must leave it alone.
bool needs_ranks(std::string_view command) {
  constexpr std::array names{"run", "check", "devices", "selftest", "bench"};
  return std::ranges::count(names, command) > 0;
}

Status run_on_ranks(const Communicator& world, const std::string& command,
                    const Arguments& arguments, const Stopwatch& since_start) {
  if (command == "run" || command == "bench") refuse_lone_copies(world);
  if (command == "run") return run_command(world, arguments.run, since_start);
  if (command == "check") check_command(world, arguments.run);
  if (command == "devices") devices_command(world, arguments.run);
  if (command == "selftest") selftest_command(world, arguments.jobs, arguments.run.overrides);
  if (command == "bench") bench::bench_command(world, arguments.bench);
  return Status::finished;
}

Status dispatch(std::optional<MpiSession>& mpi, int argc, char** argv,
                const Stopwatch& since_start) {
  CLI::App app("Reconstructs PET images. `recko keys` lists the keys of a deck.", "recko");
  app.set_version_flag("--version", version_text());
  app.require_subcommand(0, 1);
  Arguments arguments;
  add_commands(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    if (launched_rank() == 0) app.exit(request);
    return Status::finished;
  } catch (const CLI::ParseError& error) {
    if (argc > 1 && needs_ranks(argv[1])) mpi.emplace();  // So that only one rank reports it.
    fail(Status::usage, "{}; see recko --help", error.what());
  }
  if (app.get_subcommands().empty()) fail(Status::usage, "a command is needed; see recko --help");

  const std::string command = app.get_subcommands().front()->get_name();
  if (needs_ranks(command))
    return run_on_ranks(mpi.emplace().world(), command, arguments, since_start);
  if (launched_rank() > 0) {
    if (command == "convert") fmt::print("rank {} leaves converting to rank 0\n", launched_rank());
    return Status::finished;
  }
  if (command == "keys") fmt::print("{}", deck_reference(arguments.markdown));
  if (command == "init") init_command(arguments.files);
  if (command == "info") info_command(arguments.file);
  if (command == "convert") convert_command(arguments.convert);
  return Status::finished;
}

void report(const std::string& message) {
  std::fflush(stdout);
  std::fprintf(stderr, "recko: %s\n", message.c_str());
}

}  // namespace
}  // namespace recko

int main(int argc, char** argv) {
  const recko::Stopwatch since_start;
  std::signal(SIGXFSZ, SIG_IGN);  // A limit on file sizes then gives an error, as a full disk does.
  if (argc > 1 && std::string_view(argv[1]) == "run") recko::catch_stop_signals();
  const recko::io::InputLedger inputs;
  std::optional<recko::MpiSession> mpi;
  try {
    return static_cast<int>(recko::dispatch(mpi, argc, argv, since_start));
  } catch (...) {
    const recko::Error error = recko::current_error();
    const int status = static_cast<int>(error.status());
    mpi ? mpi->fail_together(status, recko::report, error.what()) : recko::report(error.what());
    return status;
  }
}
