#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "app/jobs/anderson/crew.hpp"
#include "app/jobs/anderson/jobs.hpp"
#include "app/jobs/anderson/summary.hpp"
#include "app/run/exports.hpp"
#include "app/run/farmed_job.hpp"
#include "core/anderson/hamiltonian.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/base/hash.hpp"
#include "io/anderson/results.hpp"

namespace recko::anderson {
namespace {

/// The boxes take turns in proportion to their counts, so a run that stops early has some of each.
std::vector<Index> task_numbers(const Settings& settings) {
  std::vector<std::tuple<double, Index, Index>> turns;
  for (std::size_t box = 0; box < settings.boxes.size(); ++box) {
    const Index count = settings.realisations[box];
    const Index points = settings.boxes[box].points;
    for (Index i = 0; i < count; ++i) {
      turns.emplace_back(static_cast<double>(i) / static_cast<double>(count), -points,
                         Task{settings.first_seed + i, points}.number());
    }
  }
  std::ranges::sort(turns);
  std::vector<Index> numbers(turns.size());
  for (std::size_t i = 0; i < turns.size(); ++i) numbers[i] = std::get<2>(turns[i]);
  return numbers;
}

/// What all the realisations that the deck asks for will take.
double harvest_bytes(const Settings& settings) {
  const Analysis& analysis = settings.analysis;
  double bytes = 0;
  for (std::size_t i = 0; i < settings.boxes.size(); ++i) {
    const Box& box = settings.boxes[i];
    const Window range = settings.energy_range(box);
    const double top = std::min(range.high, analysis.window.high);
    const double span = std::max(0.0, top - std::max(range.low, analysis.window.low));
    const auto levels = static_cast<double>(free_levels_below(box, top - range.low));
    bytes += static_cast<double>(settings.realisations[i]) *
             (300 + realisation_bytes(box, analysis, span / analysis.bin_width + 1, levels));
  }
  return bytes;
}

class EnsembleJob final : public FarmedJob {
 public:
  explicit EnsembleJob(const Context& context) : FarmedJob(context, Phase::diagonalise) {}

  void read() override {
    const Stopwatch watch;
    settings_ = read_settings(context_);
    set_seeds(context_.world.is_root() ? task_numbers(settings_) : std::vector<Index>(),
              context_.deck.find<std::string>("ensemble.merge"));
    context_.times[Phase::read] += watch.seconds();
  }

  /// The boxes are not part of it: each realisation has its own, and a run may gain more.
  std::map<std::string, std::string> identity() const override {
    const Analysis& analysis = settings_.analysis;
    return {{"potential", potential_identity()},
            {"energy window",
             fmt::format("{:.12g} {:.12g}", analysis.window.low, analysis.window.high)},
            {"energy bins", fmt::format("{:.12g}", analysis.bin_width)},
            {"output of levels or eigenvectors",
             fmt::format("{} {} {}", analysis.levels, analysis.participation, analysis.vectors)}};
  }

  void plan() override {
    if (const auto fault = settings_.aliasing()) {
      if (steps_done() == 0) context_.deck.refuse("box.points", "are too few: " + *fault);
      context_.console.warn("{}", *fault);  // Stored realisations can still be resumed and merged.
    }
    const Box box = settings_.largest_box();
    const Communicator& world = context_.world;
    // Writing the harvest takes a second copy of it.
    const double results = 2 * (harvest_bytes(settings_) + harvest().bytes());
    const double other_bytes = world.is_root() ? results : 0;
    // By all the realisations, so that a resumed run works as the first part did.
    const Index share = divide_up(steps(), world.size());
    crew_ = choose_crew(world, context_.hardware, settings_, share, other_bytes);
    if (const auto wanted = static_cast<int>(context_.deck.get<Index>("solver.concurrent"))) {
      crew_.workers = wanted;
      crew_.solver.threads = wanted == 1 ? host_threads() : 1;
    }
    const double busy = tasks_left() > 0 ? 1 : 0;
    const double host = busy * crew_.host_bytes(box);
    const double gpu = busy * crew_.gpu_bytes(box);
    context_.console.say("solver: {}", crew_.description());
    context_.console.say("memory plan: {} on the host{} for a rank's matrices, {} for the results",
                         format_bytes(host),
                         gpu > 0 ? fmt::format(" and {} on the GPU", format_bytes(gpu)) : "",
                         format_bytes(results));
    context_.hardware.require_memory(
        host + other_bytes, gpu,
        results > host + gpu ? "narrow energy.window, keep fewer levels or eigenvectors, or split "
                               "the ensemble"
                             : "use fewer box.points, or fewer ranks on a node");
  }

  void start() override { start_farm(work_of(crew_, settings_), crew_.workers); }

  std::string step_name() const override { return "realisation"; }

  void write_results(io::Hdf5File& file) override {
    if (harvest().size() == 0) {
      fail(Status::numerical, "no realisation succeeded{}",
           failures().empty() ? "" : "; the first failed because " + failures()[0].cause);
    }
    const Stopwatch watch;
    findings_ = summarise(context_.console, settings_, harvest(), failures());
    context_.times[Phase::analyse] += watch.seconds();
    context_.times[Phase::write] -= watch.seconds();  // The run loop counts all this as writing.
    io::write_findings(file, findings_);
    write_harvest(file);
  }

  void write_export(const std::string& name, io::Outputs& outputs) override {
    if (has_ending(name, ".png")) return io::draw_findings(outputs.add(name), findings_);
    io::write_findings_as_csv(outputs.add(name), findings_);
  }

 private:
  std::string potential_identity() const {
    const auto& speckle = settings_.disorder.speckle;
    if (!speckle) return to_text(Hash().add(settings_.disorder.stored->values));
    const bool has_beam = speckle->model == Model::plain || speckle->model == Model::sum2;
    const std::array numbers{speckle->mean, speckle->grain, has_beam ? speckle->wavelength : 0,
                             speckle->second_grain, speckle->phase};
    return fmt::format("{} {} {} {:.12g}", model_names[static_cast<int>(speckle->model)],
                       speckle->waves, speckle->rescale, fmt::join(numbers, " "));
  }

  std::string task_name(Index seed) const override {
    const Task task = Task::numbered(seed);
    return settings_.boxes.size() == 1 ? fmt::format("seed {}", task.seed)
                                       : fmt::format("seed {} of {}^3", task.seed, task.points);
  }

  void check_result(Index seed, std::span<const double> result) const override {
    const Box theirs = Realisation(result).box;
    const auto own = std::ranges::find(settings_.boxes, Task::numbered(seed).points, &Box::points);
    if (own != settings_.boxes.end() && std::abs(own->length / theirs.length - 1) < 1e-12) return;
    fail(Status::data,
         "it has a box of {} points and side {}, which box.points and box.length lack",
         theirs.points, theirs.length);
  }

  Settings settings_;
  Findings findings_;
  Crew crew_;
};

/// Well above the mobility edge, levels repel as those of the orthogonal ensemble do.
KnownAnswer extended_states() {
  return {"the Wigner-Dyson gap ratio of extended states in a speckle",
          "job = 'anderson'\n[box]\npoints = 8\n[ensemble]\nrealisations = 24\n"
          "[energy]\nunit = 'e_sigma'\nwindow = [1, 3]\nbin_width = 2\n",
          0.012,  // Four standard errors. Poisson's value is 0.14 away, the unitary one 0.07.
          [](const io::Hdf5File& result) {
            return std::abs(result.read<double>("/gap_ratio").at(0) - wigner_dyson_ratio);
          }};
}

}  // namespace

JobKind kind() {
  return {.name = "anderson",
          .summary = "Finds the mobility edge of atoms in a 3D speckle from level statistics.",
          .keys = keys,
          .exclusions = {{"potential.model", "potential.file"},
                         {"optics.grain", "optics.focal_length"},
                         {"optics.grain", "optics.aperture"}},
          .make = make_job<EnsembleJob>,
          .phases = {Phase::read, Phase::diagonalise, Phase::analyse, Phase::write},
          .known_answer = extended_states};
}

}  // namespace recko::anderson
