// What LinearSolver decides before it computes.

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/solvers/linear_solver.hpp"

namespace recko {
namespace {

bool has_zero_on_diagonal(const SparseMatrix& matrix) {
  for (Index i = 0; i < matrix.rows(); ++i) {
    if (matrix.at(i, i) == 0.0) return true;
  }
  return false;
}

}  // namespace

LinearSolver::LinearSolver(const Communicator& ranks, Place place, const LinearSystem& system,
                           SolverOptions options)
    : ranks_(ranks),
      place_(place),
      system_(system),
      options_(std::move(options)),
      facts_(facts_of(system.matrix)) {
  require_suitable_matrix();
  if (options_.umfpack && !options_.method) options_.method = Method::lu;
  if (!options_.method) {
    choose();
  } else if (direct() && options_.umfpack) {
    umfpack_ = std::make_unique<Umfpack>(system.matrix, true);
  } else if (direct()) {
    analyse_for_mumps();
  }
  if (options_.always_estimate && !estimate_ && !umfpack_) {
    analyse_for_mumps();
    mumps_.reset();
  }
  if (!options_.preconditioner) {
    const bool has_zero = has_zero_on_diagonal(system.matrix);
    options_.preconditioner = has_zero                     ? Preconditioner::none
                              : system.gradient.rows() > 0 ? Preconditioner::gradient
                                                           : Preconditioner::diagonal;
  }
}

void LinearSolver::require_suitable_matrix() const {
  const SparseMatrix& a = system_.matrix;
  if (a.rows() != a.columns)
    fail(Status::data, "the matrix is {} x {}, but only a square one can be solved", a.rows(),
         a.columns);
  if (const auto place = facts_.first_not_finite) {
    fail(Status::data, "the matrix's entry in row {} and column {} is infinite or NaN",
         place->first + 1, place->second + 1);
  }
  std::array<std::vector<bool>, 2> filled{std::vector<bool>(a.rows()), std::vector<bool>(a.rows())};
  a.for_each([&](Index i, Index j, Complex value) {
    if (value != 0.0) filled[0][i] = filled[1][j] = true;
  });
  for (int axis = 0; axis < 2; ++axis) {
    const Index empty =
        std::find(filled[axis].begin(), filled[axis].end(), false) - filled[axis].begin();
    if (empty < a.rows()) {
      fail(Status::numerical, "the matrix is singular: {} {} is all zeros",
           axis == 0 ? "row" : "column", empty + 1);
    }
  }
  const auto require = [&](Method wanted, bool holds, const char* kind) {
    if (options_.method != wanted || holds) return;
    fail(Status::usage, "solver.method = \"{}\" needs a {} matrix, which this is not; use \"{}\"",
         method_names[static_cast<int>(wanted)], kind,
         wanted == Method::ldlt ? "lu"
         : facts_.symmetric     ? "cocg"
         : facts_.hermitian     ? "cg"
                                : "bicgstab");
  };
  require(Method::ldlt, facts_.symmetric, "symmetric");
  require(Method::cocg, facts_.symmetric, "symmetric");
  require(Method::cg, facts_.hermitian, a.parts() == 2 ? "Hermitian" : "symmetric");
}

void LinearSolver::choose_iterative(const std::string& reason) {
  mumps_.reset();
  options_.method = facts_.hermitian && facts_.positive_diagonal && system_.gradient.rows() == 0
                        ? Method::cg
                    : facts_.symmetric ? Method::cocg
                                       : Method::bicgstab;
  reason_ = reason;
}

/// The sizes at which the choice changes, here and below, are tuning choices.
void LinearSolver::choose() {
  const bool wants_direct =
      options_.single || options_.low_rank_tolerance > 0 || !options_.out_of_core.empty();
  if (options_.preconditioner && !wants_direct)
    return choose_iterative("a preconditioner is given");
  if (system_.gradient.rows() > 500000 && !wants_direct)
    return choose_iterative("the gradient preconditioner beats factors of this size");
  options_.method = facts_.symmetric ? Method::ldlt : Method::lu;
  analyse_for_mumps();
  reason_ = fmt::format("the matrix is {}symmetric", facts_.symmetric ? "" : "not ");
  if (wants_direct) return;
  if (!options_.fits(host_bytes() + working_bytes()))
    return choose_iterative(fmt::format("its factors would need {}, which is too much",
                                        format_bytes(mumps_->estimate().bytes_in_core)));
  reason_ += " and its factors fit";
}

/// Single precision halves time and memory, which repays refinement unless the matrix is small.
/// Such factors are tried before they are trusted, so they can do without pivoting too.
void LinearSolver::analyse_for_mumps() {
  chose_single_ = !options_.single && system_.matrix.rows() >= 50000;
  options_.single = options_.single.value_or(chose_single_);
  mumps_ = analyse_with_mumps(
      ranks_, system_.matrix,
      {facts_.symmetric && options_.method != Method::lu, options_.single == true,
       options_.low_rank_tolerance, options_.out_of_core,
       !chose_single_ || has_zero_on_diagonal(system_.matrix)});
  estimate_ = mumps_->estimate();
}

std::string LinearSolver::description() const {
  std::string text = method_names[static_cast<int>(method())];
  if (!direct()) {
    text += options_.preconditioner == Preconditioner::none
                ? " with no preconditioner"
                : fmt::format(" with the {} preconditioner",
                              preconditioner_names[static_cast<int>(preconditioner())]);
  } else if (options_.umfpack) {
    text += " by UMFPACK, with recko's triangular solves";
  } else {
    text += fmt::format(" by MUMPS, with {}{}-precision factors{}",
                        options_.low_rank_tolerance > 0 ? "block low-rank " : "",
                        options_.single == true ? "single" : "double",
                        options_.out_of_core.empty() ? "" : " out of core");
  }
  return reason_.empty() ? text : fmt::format("{}, chosen because {}", text, reason_);
}

double LinearSolver::host_bytes() const {
  const double entry = 4 + 8.0 * system_.matrix.parts();
  // The library's factors, the exported ones, and one triangle on its way.
  if (umfpack_) return 2.3 * entry * umfpack_->factor_entries();
  if (mumps_) return mumps_->estimate().bytes_here + system_.matrix.bytes();
  return preconditioner() == Preconditioner::incomplete ? 3 * system_.matrix.bytes() : 0;
}

double LinearSolver::working_bytes() const {
  const SparseMatrix& a = system_.matrix;
  const double block = 8.0 * a.parts() * static_cast<double>(a.rows() * options_.width);
  const double units = 16.0 * Units::count * static_cast<double>(a.rows());
  if (umfpack_)
    return a.bytes() + units + 5 * block + 1.1 * (4 + 8 * a.parts()) * umfpack_->factor_entries();
  if (mumps_) return a.bytes() + units + 6 * block;
  return (preconditioner() == Preconditioner::incomplete ? 2.5 : 1.4) * a.bytes() + units +
         (3 + krylov_blocks(method())) * block;
}

}  // namespace recko
