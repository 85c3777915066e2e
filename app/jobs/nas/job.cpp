#include <algorithm>
#include <cmath>

#include "app/jobs/nas/jobs.hpp"
#include "app/run/exports.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/nas/workload.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko::nas {
namespace {

constexpr std::uint64_t other_seed = 271828183;

/// Choices stand in the order of their enums.
io::Schema keys() {
  using enum io::Key::Type;
  using io::one_of;
  return {
      one_of("benchmark.name", "\"cg\"", "Conjugate gradients, integer sort, or data traffic.",
             {"cg", "is", "dt"}),
      one_of("benchmark.class", "\"s\"", "The size, from the smallest; in either case.",
             {"s", "w", "a", "b", "c"}),
      one_of("benchmark.graph", "\"bh\"", "For `dt`: black hole, white hole or shuffle.",
             {"bh", "wh", "sh"}),
      {"benchmark.perturb", boolean, "false",
       "Change the random numbers' seed, so that verification must fail."},
      {"parallel.gpu_aware_mpi", boolean, "false",
       "Give GPU memory to MPI directly, not through pinned host memory."},
  };
}

Problem problem_in(const io::Deck& deck) {
  return {*io::Setting<Name>({deck, "benchmark.name"}),
          *io::Setting<Class>({deck, "benchmark.class"}),
          *io::Setting<Graph>({deck, "benchmark.graph"}),
          deck.get<bool>("benchmark.perturb") ? other_seed : official_seed};
}

class BenchmarkJob final : public Job {
 public:
  explicit BenchmarkJob(const Context& context)
      : context_(context), problem_(problem_in(context.deck)), description_(describe(problem_)) {
    allow_exports(context.deck, {});
  }

  void read() override {
    context_.console.say("NAS {}: size {}, {} iteration{}", problem_.title(), description_.size,
                         steps(), steps() == 1 ? "" : "s");
  }

  std::map<std::string, std::string> identity() const override {
    return {{"benchmark", problem_.title()}, {"seed", std::to_string(problem_.seed)}};
  }

  void restore(io::State state) override {
    values_ = std::move(state.doubles["values"]);
    seconds_ = std::move(state.doubles["seconds"]);
    resumed_ = std::move(state.doubles["state"]);
    if (std::ssize(values_) != state.steps || std::ssize(seconds_) != state.steps ||
        std::ssize(resumed_) != description_.state_size)
      fail(Status::data, "the checkpoint's arrays do not fit {}", problem_.title());
  }

  void plan() override {
    const Footprint need = footprint(problem_, context_.world);
    const bool on_gpu = gpu_in_use();
    const double staged = context_.world.size() > 1 && !gpu_aware_mpi() ? need.staged_bytes : 0;
    const double host = need.host_bytes + (on_gpu ? staged : need.device_bytes);
    context_.console.say("memory plan: {} on the host{}", format_bytes(host),
                         on_gpu ? ", " + format_bytes(need.device_bytes) + " on the GPU" : "");
    context_.hardware.require_memory(host, need.device_bytes, "use a smaller class or more nodes");
  }

  void start() override {
    if (done()) return require_verified("");
    const Profiled region("nas::build");
    const Stopwatch watch;
    workload_ = make_workload(problem_, {context_.world, best_place(), gpu_aware_mpi()});
    if (!values_.empty()) workload_->resume(static_cast<int>(steps_done()), resumed_);
    context_.times[Phase::build] += watch.seconds();
  }

  std::string step_name() const override { return "iteration"; }
  Index steps() const override { return problem_.iterations(); }
  Index steps_done() const override { return std::ssize(values_); }

  std::string step() override {
    context_.world.max(0);  // The ranks start together, and the slowest sets the time.
    Stopwatch watch;
    values_.push_back(workload_->iterate(static_cast<int>(steps_done()) + 1));
    seconds_.push_back(std::ranges::max(context_.world.gather(watch.seconds())));
    context_.times[Phase::solve] += watch.lap();
    if (done()) require_verified(workload_->inspect());
    context_.times[Phase::verify] += watch.lap();
    return fmt::format("{} {}{}", description_.value_name, text_of(values_.back()),
                       workload_->remark());
  }

  io::State save() const override {
    io::State state;
    state.doubles = {{"values", values_},
                     {"seconds", seconds_},
                     {"state", workload_ ? workload_->state() : resumed_}};
    return state;
  }

  void write_results(io::Hdf5File& file) override {
    const char* verdict = problem_.official_value() ? "SUCCESSFUL" : "NOT PERFORMED";
    report(verdict);
    const auto write = [&](const char* name, double value) {
      file.write<double>(name, std::span(&value, 1), {});
    };
    write("/value", values_.back());
    if (const auto official = problem_.official_value()) write("/official_value", *official);
    write("/time", seconds());
    write("/mops", mops());
    file.write("/history/value", values_);
    file.write("/history/seconds", seconds_);
    file.set("/", "benchmark", problem_.title());
    file.set("/", "verification", verdict);
  }

 private:
  bool gpu_aware_mpi() const { return context_.deck.get<bool>("parallel.gpu_aware_mpi"); }
  double seconds() const { return std::accumulate(seconds_.begin(), seconds_.end(), 0.0); }
  double mops() const { return description_.mega_operations / seconds(); }

  std::string text_of(double value) const {
    return fmt::format("{:.{}f}", value, problem_.name == Name::cg ? 13 : 0);
  }

  /// All ranks have the same value and the same `fault`, so they fail together.
  void require_verified(std::string fault) const {
    if (verify(problem_, values_.back()) == Verdict::unsuccessful) {
      fault = fmt::format("it gives {} {}, but the official value is {}", description_.value_name,
                          text_of(values_.back()), text_of(problem_.official_value().value_or(0)));
    }
    if (fault.empty()) return;
    report("UNSUCCESSFUL");
    fail(Status::numerical, "{} failed its verification: {}", problem_.title(), fault);
  }

  void report(const char* verdict) const {
    Console& console = context_.console;
    const auto line = [&](const char* name, const auto& value) {
      console.say(" {:<16}= {:>24}", name, value);
    };
    const std::string title = problem_.title();
    const auto official = problem_.official_value();
    console.say("\n {} Benchmark Completed.", title.substr(0, title.find(" class")));
    line("Class", title.substr(title.size() - 1));
    line("Size", description_.size);
    line("Iterations", steps());
    line("Time in seconds", fmt::format("{:.6f}", seconds()));
    line("Total processes", context_.world.size());
    line("Mop/s total", fmt::format("{:.2f}", mops()));
    line("Mop/s/process", fmt::format("{:.2f}", mops() / context_.world.size()));
    line("Operation type", description_.operation_type);
    line("Value", text_of(values_.back()));
    line("Official value", official ? text_of(*official) : "none");
    line("Verification", verdict);
    line("Version", fmt::format("recko {}", io::program_version()));
    if (!official) console.say(" {} has no official value to verify against.", title);
    console.say("");
  }

  const Context& context_;
  Problem problem_;
  Description description_;
  std::unique_ptr<Workload> workload_;
  std::vector<double> values_;   // After each iteration.
  std::vector<double> seconds_;  // Of each iteration.
  std::vector<double> resumed_;
};

KnownAnswer official_zeta() {
  static constexpr Problem problem{Name::cg, Class::s};
  return {"CG class S against its official value",
          "job = 'nas'\n[benchmark]\nname = 'cg'\nclass = 'S'\n", problem.tolerance(),
          [](const io::Hdf5File& result) {
            return std::abs(
                result.read<double>("/value").at(0) / problem.official_value().value_or(0) - 1);
          }};
}

}  // namespace

JobKind kind() {
  return {.name = "nas",
          .summary = "Runs one of the NAS benchmarks CG, IS and DT, and verifies its result.",
          .keys = keys,
          .make = make_job<BenchmarkJob>,
          .phases = {Phase::build, Phase::solve, Phase::verify, Phase::write},
          .known_answer = official_zeta};
}

}  // namespace recko::nas
