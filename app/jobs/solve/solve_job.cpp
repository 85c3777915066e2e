#include <algorithm>

#include "app/jobs/solve/jobs.hpp"
#include "app/jobs/solve/problem.hpp"
#include "app/run/exports.hpp"
#include "app/solvers/solver_keys.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/base/hash.hpp"
#include "io/systems/systems.hpp"

namespace recko::solve {
namespace {

std::string hash_of(const SparseMatrix& matrix) {
  return to_text(Hash().add(matrix.starts).add(matrix.indices).add(matrix.values.data));
}

double mean_distance_from_one(const Numbers& values) {
  double sum = 0;
  for (Index i = 0; i < values.size(); ++i) sum += std::abs(values[i] - 1.0);
  return sum / static_cast<double>(values.size());
}

/// A step solves for a batch of right-hand sides.
class SolveJob final : public Job {
 public:
  explicit SolveJob(const Context& context) : context_(context) {}

  void read() override {
    const Stopwatch watch;
    allow_exports(context_.deck, {".mtx"});
    if (const auto name = context_.deck.find<std::string>("output.matrix"))
      io::system_format_to_write(io::Location(*name).path);
    options_ = solver_options(context_);
    problem_ = read_problem(context_);
    options_.width = std::min(count(), context_.deck.get<Index>("solver.batch"));
    solution_.parts = problem_.system.matrix.parts();
    context_.times[Phase::read] += watch.seconds();
  }

  std::map<std::string, std::string> identity() const override {
    return {{"matrix", hash_of(problem_.system.matrix)},
            {"right-hand sides", hash_of(problem_.right_sides)},
            {"solver.batch", std::to_string(options_.width)},
            {"solver.tolerance", fmt::format("{}", options_.tolerance)}};
  }

  void restore(io::State state) override {
    solution_.data = std::move(state.doubles["solution"]);
    accuracy_ = {state.doubles["residual"], state.doubles["backward_error"]};
    iterations_ = state.doubles["iterations"];
  }

  void plan() override {
    const Stopwatch watch;
    options_.always_estimate = context_.checking;
    solver_ =
        std::make_unique<LinearSolver>(context_.world, best_place(), problem_.system, options_);
    context_.times[Phase::analyse] += watch.seconds();
    const double vector = 8.0 * solution_.parts * static_cast<double>(length());
    plan_solvers(context_, {solver_.get()}, vector * static_cast<double>(count() + options_.width),
                 0);
  }

  void start() override {
    if (done()) return;
    const Stopwatch watch;
    const std::string remark = solver_->prepare();
    if (!remark.empty()) context_.console.say("{}", remark);
    context_.times[Phase::factorise] += watch.seconds();
    if (context_.world.is_root()) solution_.data.reserve(solution_.parts * count() * length());
  }

  std::string step_name() const override { return "batch"; }
  Index steps() const override { return divide_up(count(), options_.width); }
  Index steps_done() const override { return std::ssize(iterations_); }

  std::string step() override {
    const Stopwatch watch;
    const Index first = steps_done() * options_.width;
    const Block b = block_of_rows(solver_->place(), problem_.right_sides, first,
                                  std::min(count(), first + options_.width), solution_.parts);
    Block x = b.zeros_like();
    solver_->apply(b, x);
    const Accuracy accuracy = solver_->measure(b, x);
    std::ranges::copy(accuracy.residuals, std::back_inserter(accuracy_.residuals));
    std::ranges::copy(accuracy.backward_errors, std::back_inserter(accuracy_.backward_errors));
    iterations_.push_back(static_cast<double>(solver_->iterations()));
    if (context_.world.is_root()) append_vectors(x, solution_);
    context_.times[Phase::solve] += watch.seconds();
    return fmt::format("{} {}  residual {:.1e}", solver_->direct() ? "corrections" : "iterations",
                       solver_->iterations(), std::ranges::max(accuracy.residuals));
  }

  io::State save() const override {
    io::State state;
    state.doubles = {{"residual", accuracy_.residuals},
                     {"backward_error", accuracy_.backward_errors},
                     {"iterations", iterations_}};
    state.doubles["solution"] = solution_.data;
    return state;
  }

  void write_results(io::Hdf5File& file) override {
    io::write_hdf5_numbers(file, "/solution", solution_, {count(), length()});
    file.write("/residual", accuracy_.residuals);
    file.write("/backward_error", accuracy_.backward_errors);
    file.write("/iterations", std::vector<Index>(iterations_.begin(), iterations_.end()));
    file.set("/solution", "method", solver_->description());
    context_.console.say("true residual |b - A x| / |b|: {:.2e}\nbackward error: {:.2e}",
                         std::ranges::max(accuracy_.residuals),
                         std::ranges::max(accuracy_.backward_errors));
    if (problem_.solution_is_ones) report_error(file);
  }

  void write_export(const std::string& name, io::Outputs& outputs) override {
    if (name == context_.deck.find<std::string>("output.matrix"))
      return io::write_sparse(outputs, name, problem_.system.matrix);
    io::write_market_columns(outputs.add(name), length(), solution_);
  }

 private:
  void report_error(io::Hdf5File& file) const {
    const double error = mean_distance_from_one(solution_);
    file.set("/solution", "mean_error", error);
    context_.console.say("mean |x - 1|: {:.2e}", error);
    if (error < 1e-3) return;
    // Factors have passed a test of their condition, and a chosen tolerance asks for no more.
    if (!solver_->direct() && !context_.deck.changed("solver.tolerance")) {
      fail(Status::numerical,
           "x should be ones, but is off by {:.1e} on average, so the matrix is singular or "
           "ill-conditioned; use a direct method, or give the solver.tolerance that will do",
           error);
    }
    context_.console.warn(
        "x solves the system but is far from ones, so the matrix is singular or ill-conditioned");
  }

  Index count() const { return problem_.right_sides.rows(); }
  Index length() const { return problem_.system.matrix.rows(); }

  Context context_;
  SolverOptions options_;
  Problem problem_;
  std::unique_ptr<LinearSolver> solver_;
  Numbers solution_;  // [right-hand side][row], on the root.
  Accuracy accuracy_;
  std::vector<double> iterations_;  // Of each batch.
};

KnownAnswer dipole_in_a_box() {
  return {"the field of a dipole in a lossy box",
          "job = 'solve'\n[generator]\ncells = 8\nwalls = 'removed'\ndipoles = 1\n"
          "[solver]\nmethod = 'cocg'\n",
          1e-8, [](const io::Hdf5File& result) {
            double squares = 0;
            for (const Complex value : result.read<Complex>("/solution"))
              squares += std::norm(value);
            return std::abs(std::sqrt(squares) / 1.5258260901e-2 - 1);
          }};
}

}  // namespace

JobKind kind() {
  return {.name = "solve",
          .summary = "Solves a real or complex sparse linear system.",
          .keys = keys,
          .exclusions = {{"system.matrix", "generator"}, {"system.rhs", "generator.dipoles"}},
          .make = make_job<SolveJob>,
          .phases = {Phase::read, Phase::analyse, Phase::factorise, Phase::solve, Phase::write},
          .known_answer = dipole_in_a_box,
          .claim = claim_matrix,
          .describe = describe_matrix,
          .convert = convert_matrix,
          .draft = draft_system};
}

}  // namespace recko::solve
