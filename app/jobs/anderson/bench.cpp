#include <algorithm>
#include <cmath>

#include "app/jobs/anderson/crew.hpp"
#include "app/jobs/anderson/jobs.hpp"
#include "core/anderson/hamiltonian.hpp"
#include "core/base/error.hpp"
#include "core/parallel/task_farm.hpp"

namespace recko::anderson {
namespace {

/// Every case makes whole realisations: the potential, the matrix, the levels and their statistics.
class Contest {
 public:
  Contest(const bench::Setting& setting, bench::Table& table)
      : world_(setting.world),
        hardware_(setting.hardware),
        table_(table),
        box_(setting.full ? Box{20, 13.75} : Box{16, 11}) {
    settings_.disorder.speckle.emplace();
    settings_.boxes = {box_};
    settings_.solver.method = usual_method(false, 4096);
    table.print_heading(fmt::format("the shell model on {}^3 points", box_.points));
  }

  /// One realisation at a time, with all the threads.
  void time_alone(const std::string& name, Method method) {
    if (!table_.wants(name)) return;
    const auto solver = make_eigensolver({method, host_threads()});
    std::vector<double> words;
    std::vector<double> times;
    for (const Stopwatch all; times.size() < 9 && all.seconds() < 2;) {
      const Stopwatch watch;
      words = realise(box_, settings_.analysis, settings_.disorder.potential(box_, 0), *solver);
      times.push_back(1e3 * watch.seconds());
    }
    std::ranges::sort(times);
    bench::Result result = judged(name, words, times[(times.size() - 1) / 2], "zheev");
    result.bytes_held = solver->bytes_held();
    if (method == Method::complex) {
      complex_bytes_ = result.bytes_held;
      const auto levels = Realisation(words).levels;
      complex_levels_.assign(levels.begin(), levels.end());
    } else if (complex_bytes_ > 0 && !needs_gpu(method)) {
      result.figures = {{"share_of_memory", result.bytes_held / complex_bytes_}};
    }
    table_.add(result);
  }

  /// As `recko run` does it, on the first `ranks` ranks.
  void time_farm(const std::string& name, int ranks, const std::string& versus) {
    if (!table_.wants(name)) return;
    Crew crew = choose_crew(world_, hardware_, settings_, 4096, 0);
    if (world_.rank() >= ranks) crew.workers = 0;
    const Workers::Work work = work_of(crew, settings_);
    Index workers = 0;
    for (const double count : world_.gather(static_cast<double>(crew.workers)))
      workers += static_cast<Index>(count);
    Harvest harvest;
    const auto run = [&](Index count) {
      std::vector<Index> tasks(count);
      for (Index seed = 0; seed < count; ++seed) tasks[seed] = Task{seed, box_.points}.number();
      harvest = {};
      const Stopwatch watch;
      TaskFarm farm(world_, tasks, work, crew.workers, harvest);
      while (farm.left() > 0) farm.advance(1);
      if (!farm.failures().empty()) fail(Status::numerical, "{}", farm.failures()[0].cause);
      return 1e3 * watch.seconds() / static_cast<double>(count);
    };
    const bool on_gpu = world_.max(gpu_in_use() ? 1 : 0) == 1;
    if (on_gpu) run(workers);  // CUDA loads its kernels when they are first used.
    const double ms = run(workers * (on_gpu ? 8 : 2));
    if (!world_.is_root()) return;
    bench::Result result;
    for (const auto& [number, words] : harvest.results()) {
      if (Task::numbered(number).seed == 0) result = judged(name, words, ms, versus);
    }
    result.bytes_held = crew.workers * solver_bytes(box_, crew.solver);
    result.figures = {{"realisations_at_once", workers}};
    if (ranks == 1) one_rank_ms_ = ms;
    if (ranks > 1 && one_rank_ms_ > 0)
      result.figures.emplace_back("efficiency", one_rank_ms_ / ms / ranks);
    table_.add(result);
  }

 private:
  /// The error of seed 0's levels: the largest relative one from zheev's, if that has run, and that
  /// of the sum of their squares, which is the sum of the squares of H's entries.
  bench::Result judged(const std::string& name, std::span<const double> words, double ms,
                       const std::string& versus) const {
    double of_entries = 0;
    for (const auto& [offset, values] :
         real_hamiltonian(box_, settings_.disorder.potential(box_, 0))) {
      for (const double value : values) of_entries += (offset == 0 ? 1 : 2) * value * value;
    }
    const auto levels = Realisation(words).levels;
    double of_levels = 0;
    for (const double level : levels) of_levels += level * level;
    double error = std::abs(of_levels / of_entries - 1);
    for (std::size_t i = 0; i < complex_levels_.size(); ++i)
      error = std::max(error, std::abs(levels[i] / complex_levels_[i] - 1));
    return {.name = name,
            .ms = ms,
            .error = error,
            .tolerance = 1e-9,
            .versus = name == versus ? "" : versus};
  }

  const Communicator& world_;
  const Hardware& hardware_;
  bench::Table& table_;
  Box box_;
  Settings settings_;
  std::vector<double> complex_levels_;
  double complex_bytes_ = 0;
  double one_rank_ms_ = 0;
};

void run_contest(const bench::Setting& setting, bench::Table& table) {
  Contest contest(setting, table);
  if (setting.world.size() > 1) {
    contest.time_farm("one-rank", 1, "");
    contest.time_farm("all-ranks", setting.world.size(), "one-rank");
    return;
  }
  contest.time_alone("zheev", Method::complex);
  contest.time_alone("one-stage", Method::one_stage);
  contest.time_alone("two-stage", Method::two_stage);
  contest.time_alone("recko", usual_method(false, 1));
  contest.time_farm("recko-ensemble", 1, "zheev");
}

}  // namespace

bench::Benchmark benchmark() { return {"anderson", "realisation", 4e8, 1.2e9, true, run_contest}; }

}  // namespace recko::anderson
