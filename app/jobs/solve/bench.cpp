#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <thread>

#include "app/jobs/solve/jobs.hpp"
#include "core/base/format.hpp"
#include "core/device/blas.hpp"
#include "core/elements/edge_problem.hpp"
#include "core/elements/plane_mesh.hpp"
#include "core/solvers/cusparse_solver.hpp"

namespace recko::solve {
namespace {

constexpr Index bench_width = 24;

/// Watches the resident memory of the whole process, for as long as it exists.
class PeakMemory {
 public:
  PeakMemory() {
    malloc_trim(0);
    watcher_ = std::jthread([this](const std::stop_token& stop) {
      for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
        Index pages = 0;
        std::ifstream("/proc/self/statm") >> pages >> pages;
        pages_ = std::max(pages_.load(), pages);
      }
    });
  }

  double bytes() const { return static_cast<double>(pages_ * sysconf(_SC_PAGESIZE)); }

 private:
  std::atomic<Index> pages_ = 0;
  std::jthread watcher_;
};

/// Right-hand sides whose solutions are random, and known.
class KnownSolutions {
 public:
  explicit KnownSolutions(const SparseMatrix& matrix)
      : b_(Place::host, matrix.rows(), bench_width, 2) {
    BlockMatrix(Place::host, matrix)
        .multiply({Place::host, b_.rows(), bench_width, solutions()}, b_);
  }

  const Block& b() const { return b_; }

  double mean_error(const Block& x) const {
    const Numbers found = x.to_host();
    const Numbers known = solutions();
    double sum = 0;
    for (Index i = 0; i < known.size(); ++i) sum += std::abs(found[i] - known[i]);
    return sum / static_cast<double>(known.size());
  }

 private:
  Numbers solutions() const { return random_vectors(7, b_.rows(), bench_width, 2); }

  Block b_;
};

std::string heading(const char* what, const SparseMatrix& matrix) {
  return fmt::format("{}: {} unknowns, {} right-hand sides", what, format_count(matrix.rows()),
                     bench_width);
}

/// The library's defaults throughout, as a program of a few lines would use it.
void solve_with_plain_umfpack(const SparseMatrix& matrix, const Block& b, Block& x) {
  set_blas_threads(host_threads());
  Umfpack umfpack(matrix, false);
  umfpack.factorise();
  std::vector<double> side(2 * b.rows());
  std::vector<double> solution(side.size());
  for (Index v = 0; v < b.width(); ++v) {
    const auto place = [&](Index i) { return 2 * (i / 2 * b.width() + v) + i % 2; };
    for (Index i = 0; i < std::ssize(side); ++i) side[i] = b.data()[place(i)];
    umfpack.solve(side, solution);
    for (Index i = 0; i < std::ssize(side); ++i) x.data()[place(i)] = solution[i];
  }
}

/// Analysis, factorisation and solves together.
void run_direct(const bench::Setting& setting, bench::Table& table) {
  if (!table.wants_any({"umfpack", "direct"})) return;
  if (table.wants("umfpack"))
    setting.hardware.require_memory(17e9, 0, "leave out the case umfpack, with --cases");
  const LinearSystem system{EdgeProblem{33}.system().matrix};
  const KnownSolutions known(system.matrix);
  table.print_heading(heading("direct solves, edge elements", system.matrix));
  double peer_bytes = 0;
  for (const bool own : {false, true}) {
    if (!table.wants(own ? "direct" : "umfpack")) continue;
    Block x = known.b().zeros_like();
    bench::Result result{.name = own ? "direct" : "umfpack", .tolerance = 1e-10};
    const PeakMemory peak;
    const Stopwatch watch;
    if (own) {
      LinearSolver solver(setting.world, Place::host, system, {.method = Method::ldlt});
      solver.prepare();
      solver.apply(known.b(), x);
      result.versus = "umfpack";
      result.figures = {{"corrections", solver.iterations()}};
    } else {
      solve_with_plain_umfpack(system.matrix, known.b(), x);
    }
    result.ms = 1e3 * watch.seconds();
    result.bytes_held = peak.bytes();
    result.error = known.mean_error(x);
    if (peer_bytes > 0) result.figures.emplace_back("share_of_memory", peak.bytes() / peer_bytes);
    peer_bytes = result.bytes_held;
    table.add(result);
  }
}

/// Both triangles, with the permutations. The factors are the same for every case.
void run_triangular(const std::string& name, const std::function<SparseMatrix()>& make_matrix,
                    bench::Table& table) {
  const bool on_core = table.wants(name + "-one-core");
  [[maybe_unused]] const bool on_peer = gpu_in_use() && table.wants(name + "-cusparse");
  const bool on_backend = table.wants(name);
  if (!on_core && !on_peer && !on_backend) return;
  const SparseMatrix matrix = make_matrix();
  const KnownSolutions known(matrix);
  table.print_heading(heading("triangular solves", matrix));
  set_blas_threads(std::min(host_threads(), Umfpack::useful_threads));
  const Stopwatch watch;
  Umfpack umfpack(matrix, true);
  umfpack.factorise();
  Factors factors = umfpack.take_factors();
  const double factorise_ms = 1e3 * watch.seconds();
  const double bytes = factors.lower.bytes() + factors.upper.bytes();
  std::vector<std::pair<std::string, double>> ratios;
  const auto time = [&](const std::string& ending, Place place, Inverse& solver, double analysis,
                        double copy) {
    const Block b(place, matrix.rows(), bench_width, known.b().to_host());
    Block x = b.zeros_like();
    const double ms = bench::median_ms([&] {
      solver.apply(b, x);
      fence(place);
    });
    bench::Result result{
        name + ending,
        ms,
        bytes,
        bytes,
        known.mean_error(x),
        1e-8,
        ending == "-one-core" ? "" : name + "-one-core",
        {{"factorise_ms", factorise_ms}, {"analysis_ms", 1e3 * analysis}, {"copy_ms", 1e3 * copy}}};
    for (const auto& [figure, peer_ms] : ratios) result.figures.emplace_back(figure, peer_ms / ms);
    if (ending == "-cusparse") ratios.emplace_back("speed_against_cusparse", ms);
    table.add(result);
  };
  if (on_core) {
    TriangularSolver solver(Place::host, factors, true);
    time("-one-core", Place::host, solver, solver.analysis_seconds(), solver.copy_seconds());
  }
#if defined(RECKO_CUSPARSE)
  if (on_peer) {
    double analysis = 0;
    double copy = 0;
    const auto solver = cusparse_solver(factors, bench_width, analysis, copy);
    time("-cusparse", Place::device, *solver, analysis, copy);
  }
#endif
  if (!on_backend) return;
  TriangularSolver solver(best_place(), std::move(factors));
  time("", best_place(), solver, solver.analysis_seconds(), solver.copy_seconds());
}

/// From the matrix on the host to the solutions there. The error is the worst true residual.
void run_iterative(const bench::Setting& setting, bench::Table& table) {
  const EdgeProblem problem{setting.full ? 66 : 12};
  const std::array<std::string, 2> names{"cocg-diagonal", "cocg"};
  if (!table.wants_any({names[0], names[1]})) return;
  const LinearSystem system = problem.system();
  table.print_heading(heading("COCG, edge elements and dipoles", system.matrix));
  const SparseMatrix dipoles = problem.dipoles(bench_width);
  for (const std::string& name : names) {
    if (!table.wants(name)) continue;
    const bool plain = name == names[0];
    const Stopwatch watch;
    LinearSolver solver(
        setting.world, best_place(), system,
        {.method = Method::cocg,
         .preconditioner = plain ? Preconditioner::diagonal : Preconditioner::gradient,
         .tolerance = 1e-8,
         .max_iterations = 100000,
         .width = bench_width});
    solver.prepare();
    const Block b = block_of_rows(solver.place(), dipoles, 0, bench_width, 2);
    Block x = b.zeros_like();
    solver.apply(b, x);
    x.to_host();
    table.add({name,
               1e3 * watch.seconds(),
               0,
               solver.working_bytes(),
               std::ranges::max(solver.measure(b, x).residuals),
               1e-8,
               plain ? "" : names[0],
               {{"iterations", solver.iterations()}}});
  }
}

void run_solve_bench(const bench::Setting& setting, bench::Table& table) {
  run_direct(setting, table);
  // Twenty elements to a wavelength.
  const PlaneMesh plane{(setting.full ? 1000 : 300) - 2 * PlaneMesh::layer, 1};
  run_triangular("triangular-2d", [&] { return plane.matrix(0.314); }, table);
  run_triangular(
      "triangular-3d", [&] { return EdgeProblem{setting.full ? 24 : 14}.system().matrix; }, table);
  run_iterative(setting, table);
}

}  // namespace

bench::Benchmark benchmark() { return {"solve", "solve", 4e9, 12e9, false, run_solve_bench}; }

}  // namespace recko::solve
