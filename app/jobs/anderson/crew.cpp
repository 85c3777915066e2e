#include "app/jobs/anderson/crew.hpp"

#include <algorithm>

#include "core/anderson/hamiltonian.hpp"
#include "core/device/blas.hpp"

namespace recko::anderson {
namespace {

constexpr int most_streams(Method method) { return method == Method::hybrid ? 16 : 4; }
constexpr Index least_order_for_threads = 1500;

}  // namespace

double Crew::host_bytes(const Box& box) const {
  const auto n = static_cast<double>(box.order());
  const double diagonals = 48 * static_cast<double>(box.points) * n;
  // Eigenvectors are there twice for a moment, and V >= 0 is the usual case.
  const double vectors =
      solver.vectors ? 16 * n * static_cast<double>(free_levels_below(box, solver.vectors->high))
                     : 0;
  const double matrix = needs_gpu(solver.method) ? 1600 * n : solver_bytes(box, solver);
  return workers * (matrix + diagonals + vectors);
}

double Crew::gpu_bytes(const Box& box) const {
  constexpr double for_handle = 5e7;
  return needs_gpu(solver.method) ? workers * (solver_bytes(box, solver) + for_handle) : 0;
}

std::string Crew::description() const {
  const std::string method = method_names[static_cast<int>(solver.method)];
  if (needs_gpu(solver.method)) return fmt::format("{}, {} at a time", method, workers);
  const std::string blas = blas_description();
  return fmt::format("{}, {} at a time on {} thread{} each{}", method, workers, solver.threads,
                     solver.threads == 1 ? "" : "s", blas.empty() ? "" : "; " + blas);
}

Crew choose_crew(const Communicator& world, const Hardware& hardware, const Settings& settings,
                 Index tasks, double other_bytes) {
  const Box box = settings.largest_box();
  const Method method = settings.solver.method;
  // A matrix for each core beats threads that share one, and gives the same bits on any layout.
  const int most =
      needs_gpu(method) ? std::min(most_streams(method), host_threads()) : host_threads();
  Crew crew{static_cast<int>(std::clamp<Index>(tasks, 1, most)), settings.solver};
  while (
      !hardware.lack_of_memory(1.1 * crew.host_bytes(box) + other_bytes, 1.1 * crew.gpu_bytes(box))
           .empty() &&
      world.max(crew.workers) > 1)
    crew.workers = std::max(1, crew.workers * 3 / 4);
  const bool idle_cores = crew.workers == 1 || 4 * crew.workers <= most;
  if (!needs_gpu(method) && idle_cores && box.order() >= least_order_for_threads) {
    crew.workers = 1;
    crew.solver.threads = most;
  }
  return crew;
}

Workers::Work work_of(const Crew& crew, const Settings& settings) {
  std::vector<std::shared_ptr<Eigensolver>> solvers(crew.workers);
  for (auto& solver : solvers) solver = make_eigensolver(crew.solver);
  return [settings, solvers](Index number, int worker) {
    const Task task = Task::numbered(number);
    const Box& box = *std::ranges::find(settings.boxes, task.points, &Box::points);
    return realise(box, settings.analysis, settings.disorder.potential(box, task.seed),
                   *solvers[worker]);
  };
}

}  // namespace recko::anderson
