#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "app/commands/commands.hpp"
#include "app/run/run.hpp"
#include "app/run/run_keys.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko {
namespace {

/// Each rank has its own, so the nodes need no common file system.
class TemporaryFolder {
 public:
  TemporaryFolder() {
    const std::string parent = io::scratch_folder();
    std::string name = parent + "/recko-selftest-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      fail(Status::data, "cannot make a folder in {}: {}; set TMPDIR to another", parent,
           std::strerror(errno));
    }
    path_ = std::filesystem::absolute(name);
  }

  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  const io::Path& path() const { return path_; }

 private:
  io::Path path_;
};

struct SelftestCase {
  KnownAnswer answer;
  io::Deck deck;
};

SelftestCase prepare_case(const JobKind& kind, const io::Path& folder,
                          std::vector<std::string> overrides) {
  KnownAnswer answer = kind.known_answer();
  const io::Path path = folder / fmt::format("{}.toml", kind.name);
  io::OutputFile(path).write(answer.deck);
  if (answer.write_inputs != nullptr) answer.write_inputs(folder);
  overrides.insert(overrides.begin(),
                   "output.file=" + io::Path(path).replace_extension(".h5").string());
  return {std::move(answer), read_deck(path, overrides)};
}

struct SelftestOutcome {
  std::optional<double> error;  // On the root.
  std::string trouble;
};

SelftestOutcome run_case(const Communicator& world, const Hardware& hardware, SelftestCase& test) {
  Console silent(false);
  PhaseTimes times;
  io::ResolvedDeck resolved(test.deck);
  StopRule never({}, std::nullopt);
  try {
    run_job({world, hardware, silent, test.deck, resolved, times, false}, never);
    if (!world.is_root()) return {};
    const io::Hdf5File result(test.deck.get<std::string>("output.file"), io::Hdf5File::Mode::read);
    return {test.answer.error(result), ""};
  } catch (const Error& error) {
    // Ranks agree on numerical failures. After any other, some may be waiting in a collective.
    if (world.size() > 1 && error.status() != Status::numerical)
      fail(error.status(), "selftest of {}: {}", test.deck.job(), error.what());
    return {std::nullopt, error.what()};
  }
}

}  // namespace

std::vector<std::string> jobs_with_known_answers() {
  std::vector<std::string> names;
  for (const JobKind& kind : job_kinds()) {
    if (kind.known_answer != nullptr) names.emplace_back(kind.name);
  }
  return names;
}

void selftest_command(const Communicator& world, std::vector<std::string> jobs,
                      const std::vector<std::string>& overrides) {
  if (jobs.empty()) jobs = jobs_with_known_answers();
  const TemporaryFolder folder;
  std::vector<SelftestCase> cases;
  for (const JobKind& kind : job_kinds()) {
    if (std::ranges::count(jobs, kind.name) > 0)
      cases.push_back(prepare_case(kind, folder.path(), overrides));
  }
  Console console(world.is_root());
  console.say("recko {}: a case with a known answer for each job", io::program_version());
  const Hardware hardware(world, hardware_options(cases.front().deck));
  hardware.report(console);

  static constexpr const char* row = "{:<14}{:<8}{:>9}{:>11}{:>10}  {}";
  console.say("");
  console.say(row, "job", "result", "error", "tolerance", "time", "case");
  std::vector<std::string> failed;
  for (SelftestCase& test : cases) {
    const Stopwatch watch;
    const auto [error, trouble] = run_case(world, hardware, test);
    const bool wrong = !trouble.empty() || (error && !(*error <= test.answer.tolerance));
    const bool passed = world.max(wrong ? 1 : 0) == 0;
    if (!passed) failed.push_back(test.deck.job());
    console.say(row, test.deck.job(), passed ? "passed" : "FAILED",
                error ? fmt::format("{:.1e}", *error) : "-",
                fmt::format("{:.1e}", test.answer.tolerance), format_seconds(watch.seconds()),
                test.answer.what);
    if (!trouble.empty()) console.say("  {}", trouble);
  }
  if (!failed.empty())
    fail(Status::numerical, "the selftest failed for {}", fmt::join(failed, ", "));
  console.say("\nall passed");
}

}  // namespace recko
