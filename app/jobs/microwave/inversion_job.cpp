#include <fmt/ranges.h>

#include "app/jobs/microwave/jobs.hpp"
#include "app/jobs/microwave/setup.hpp"
#include "app/run/exports.hpp"
#include "app/solvers/solver_keys.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/microwave/inversion.hpp"
#include "io/microwave/results.hpp"

namespace recko::microwave {
namespace {

void require_plausible(const Findings& found) {
  if (is_thinner_than_vacuum(found)) {
    fail(Status::numerical,
         "the inversion has found a permittivity between 0 and 1, which no material has; it is in "
         "a false minimum or fits noise, so add other data.frequencies_ghz, lower ones above all");
  }
  if (!peaks_at_the_edge(found)) return;
  const Point at = found.grid.centre(found.grid.indices(found.peak));
  fail(Status::numerical,
       "the contrast is largest on the edge of the image, at ({:.1f}, {:.1f}) mm, so the target "
       "reaches out of it; raise image.side_mm, or move image.centre_mm",
       at[0], at[1]);
}

/// Every rank keeps the whole state. They share the solves.
class InversionJob final : public Job {
 public:
  explicit InversionJob(const Context& context) : context_(context) {}

  void read() override {
    const Stopwatch watch;
    allow_exports(context_.deck, {".png"});
    options_ = solver_options(context_);
    setup_ = read_setup(context_);
    domain_ = setup_.scene->domain();
    context_.console.say("image: {}", format_grid(domain_.grid));
    context_.times[Phase::read] += watch.seconds();
  }

  std::map<std::string, std::string> identity() const override {
    return {{"data", setup_.data_identity}, {"image", format_grid(domain_.grid)}};
  }

  void restore(io::State state) override {
    data_cost_ = state.doubles["data_cost"];
    state_cost_ = state.doubles["state_cost"];
    restored_ = std::move(state.doubles["fields"]);
  }

  void plan() override {
    const Stopwatch watch;
    const Scene& scene = *setup_.scene;
    options_.width = scene.transmitters();
    options_.refine_exact_factors = false;
    std::vector<const LinearSolver*> solvers;
    for (Index f = 0; f < std::ssize(scene.frequencies_ghz()); ++f) {
      systems_.push_back(scene.system(f));
      solvers.push_back(
          &solvers_.emplace_back(context_.world, best_place(), systems_.back(), options_));
      // The blocks of all frequencies must be in one place.
      options_.method = solvers_[0].method();
    }
    context_.times[Phase::analyse] += watch.seconds();
    const double bytes = Channel::bytes(domain_, scene.transmitters(), scene.receivers());
    plan_solvers(context_, solvers, bytes, bytes * static_cast<double>(solvers.size()));
  }

  void start() override {
    Stopwatch watch;
    if (setup_.simulate) setup_.simulate();
    if (setup_.simulate) context_.times[Phase::simulate] += watch.lap();
    for (LinearSolver& solver : solvers_) {
      if (const auto remark = solver.prepare(); !remark.empty()) context_.console.say("{}", remark);
    }
    context_.times[Phase::factorise] += watch.lap();
    inversion_ = std::make_unique<Inversion>(*setup_.scene, domain_, solvers_);
    restored_.empty() ? inversion_->start() : inversion_->restore(std::exchange(restored_, {}));
    context_.times[Phase::build] += watch.lap();
  }

  std::string step_name() const override { return "iteration"; }
  Index steps() const override { return context_.deck.get<Index>("solver.iterations"); }
  Index steps_done() const override { return std::ssize(data_cost_); }

  std::string step() override {
    const Stopwatch watch;
    const Cost cost = inversion_->iterate();
    data_cost_.push_back(cost.data);
    state_cost_.push_back(cost.state);
    context_.times[Phase::solve] += watch.seconds();
    return fmt::format("data cost {:.3e}  state cost {:.3e}", cost.data, cost.state);
  }

  io::State save() const override {
    io::State state;
    state.doubles = {{"data_cost", data_cost_}, {"state_cost", state_cost_}};
    state.doubles["fields"] = inversion_->state();
    return state;
  }

  void write_results(io::Hdf5File& file) override {
    Findings& found = found_ = findings_of(domain_, inversion_->contrast());
    if (!setup_.simulate) require_plausible(found);
    found.data_cost = data_cost_;
    found.state_cost = state_cost_;
    context_.console.say(
        "where the contrast is largest, the permittivity is {:.3f}{:+.3f}i; the region above half "
        "that contrast is centred at ({:.1f}) mm",
        found.permittivity[found.peak].real(), found.permittivity[found.peak].imag(),
        fmt::join(std::span(found.centroid_mm).first(found.grid.shape[2] > 1 ? 3 : 2), ", "));
    io::write_findings(file, found);
  }

  void write_export(const std::string& name, io::Outputs& outputs) override {
    io::draw_findings(outputs.add(name), found_);
  }

 private:
  Context context_;
  SolverOptions options_;
  Setup setup_;
  Domain domain_;
  std::deque<LinearSystem> systems_;
  std::deque<LinearSolver> solvers_;
  std::unique_ptr<Inversion> inversion_;
  std::vector<double> restored_;
  std::vector<double> data_cost_;
  std::vector<double> state_cost_;
  Findings found_;
};

KnownAnswer stroke_on_a_coarse_mesh() {
  return {"the place of a stroke, in mm",
          "job = 'microwave'\n[head]\ncells = 10\nfrequency_ghz = 0.3\nstroke_radius_mm = 25\n"
          "stroke_centre_mm = [25, -30, 10]\n[solver]\niterations = 12\n",
          12,  // Half a cell. The head's centre is 40 mm away.
          [](const io::Hdf5File& result) {
            const auto at =
                result.numbers("/contrast", "centroid_mm").value_or(std::vector<double>(3));
            return std::hypot(at[0] - 25, at[1] + 30, at[2] - 10);
          }};
}

}  // namespace

JobKind kind() {
  return {.name = "microwave",
          .summary = "Reconstructs a permittivity from scattered microwaves.",
          .keys = keys,
          .exclusions = {{"data", "head"}},
          .make = make_job<InversionJob>,
          .phases = {Phase::read, Phase::analyse, Phase::simulate, Phase::factorise, Phase::build,
                     Phase::solve, Phase::write},
          .known_answer = stroke_on_a_coarse_mesh,
          .claim = claim_measurement,
          .describe = describe_measurement,
          .convert = convert_measurement,
          .draft = draft_measurement};
}

}  // namespace recko::microwave
