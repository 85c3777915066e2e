#include "core/solvers/linear_solver.hpp"

#include "core/base/error.hpp"
#include "core/device/blas.hpp"

namespace recko {
namespace {

constexpr double worst_backward_error = 1e-13;  // About 450 times a double's epsilon.

/// Beyond this, rounding leaves under two digits, and a zero pivot looks no different.
constexpr double singular_condition = 2e14;

}  // namespace

void LinearSolver::require_regular(const Communicator& ranks, Inverse& factors) const {
  const double condition = ranks.gather(condition_estimate(place(), system_.matrix, factors))[0];
  if (condition < singular_condition) return;
  fail(Status::numerical,
       "the matrix is singular to working precision: its condition number is at least {:.0e}, "
       "even when scaled",
       condition);
}

void LinearSolver::factorise_with_mumps() {
  mumps_->factorise();
  if (exact_factors()) return require_regular(ranks_, *mumps_);
  // A random right-hand side cannot be refined if the matrix is singular, or the factors too rough.
  const Index n = system_.matrix.rows();
  const Block b(Place::host, n, 1, random_vectors(1, n, 1, system_.matrix.parts()));
  Block x = b.zeros_like();
  solve_directly(ranks_, *mumps_, b, x);
}

std::string LinearSolver::prepare() {
  const Profiled region("solvers::prepare");
  set_blas_threads(host_threads());
  refiner_ = std::make_unique<Refiner>(place(), system_.matrix);
  if (!direct()) {
    inverse_ = make_preconditioner(preconditioner(), place_, system_.matrix, system_.gradient);
  } else if (umfpack_) {
    set_blas_threads(std::min(host_threads(), Umfpack::useful_threads));
    umfpack_->factorise();
    const bool one_thread = place_ == Place::host && host_threads() == 1;
    inverse_ = std::make_unique<TriangularSolver>(place_, umfpack_->take_factors(), one_thread);
    require_regular({}, *inverse_);
  } else {
    try {
      factorise_with_mumps();
    } catch (const Error& error) {
      if (!chose_single_ || error.status() != Status::numerical) throw;
      options_.single = chose_single_ = false;
      mumps_ = mumps_->made_careful();
      if (!options_.fits(mumps_->estimate().bytes_here)) {
        fail(Status::data,
             "single precision is not enough for this matrix, and double precision "
             "does not fit in memory; try solver.out_of_core, or more nodes");
      }
      factorise_with_mumps();
      return "single precision is not enough for this matrix, so its factors are in double";
    }
  }
  return "";
}

void LinearSolver::solve_directly(const Communicator& ranks, Inverse& factors, const Block& b,
                                  Block& x) {
  if (exact_factors() && !options_.refine_exact_factors) return factors.apply(b, x);
  const Refiner::Outcome outcome = refiner_->solve(ranks, factors, b, x);
  iterations_ = outcome.corrections;
  if (outcome.backward_error <= worst_backward_error) return;
  fail(Status::numerical, "refinement did not converge: the backward error stays at {:.1e}; {}",
       outcome.backward_error,
       exact_factors() ? "the matrix is nearly singular, or the solution is out of range"
                       : "the matrix is singular, or needs solver.precision = \"double\" and a "
                         "smaller solver.low_rank_tolerance");
}

void LinearSolver::solve_here(const Block& b, Block& x) {
  if (direct()) return solve_directly({}, *inverse_, b, x);
  iterations_ = solve_krylov(
      refiner_->matrix(), refiner_->units(), *inverse_,
      {method(), options_.tolerance, options_.max_iterations, solves_together(b)}, b, x);
}

void LinearSolver::solve_own_share(const Block& b, Block& x) {
  const Index first = b.width() * ranks_.rank() / ranks_.size();
  const Index width = b.width() * (ranks_.rank() + 1) / ranks_.size() - first;
  const auto place_of = [&](Index i) { return i / width * b.width() + first + i % width; };
  Numbers all = b.to_host();
  Numbers own(b.parts(), b.rows() * width);
  for (Index i = 0; i < own.size(); ++i) own.set(i, all[place_of(i)]);
  std::string failure;
  try {
    Block solution(b.place(), b.rows(), width, b.parts());
    if (width > 0) solve_here({b.place(), b.rows(), width, own}, solution);
    own = solution.to_host();
  } catch (const Error& error) {
    if (error.status() != Status::numerical) throw;
    failure = error.what();
  }
  for (const std::string& any : ranks_.gather(failure)) {
    if (!any.empty()) throw Error(Status::numerical, any);
  }
  all = {b.parts(), all.size()};
  for (Index i = 0; i < own.size(); ++i) all.set(place_of(i), own[i]);
  ranks_.sum(all.data);
  x.assign(all.data);
  iterations_ = ranks_.max(static_cast<int>(iterations_));
}

void LinearSolver::apply(const Block& b, Block& x) {
  const Profiled region("solvers::solve");
  iterations_ = 0;
  if (mumps_) return solve_directly(ranks_, *mumps_, b, x);
  ranks_.size() == 1 ? solve_here(b, x) : solve_own_share(b, x);
}

Accuracy LinearSolver::measure(const Block& b, const Block& x) const {
  Block r = b.zeros_like();
  return refiner_->measure(b, x, r);
}

}  // namespace recko
