#pragma once

#include <functional>

#include "core/solvers/krylov.hpp"
#include "core/solvers/mumps.hpp"
#include "core/solvers/preconditioners.hpp"
#include "core/solvers/refinement.hpp"
#include "core/solvers/umfpack.hpp"

namespace recko {

inline constexpr std::array method_names{"ldlt", "lu", "cg", "cocg", "bicgstab"};
inline constexpr std::array preconditioner_names{"none", "diagonal", "incomplete", "gradient"};

/// What is left empty is chosen.
struct SolverOptions {
  std::optional<Method> method{};
  bool umfpack = false;  ///< For `lu`: UMFPACK's factors, with triangular solves on the backend.
  std::optional<bool> single{};
  double low_rank_tolerance = 0;
  std::string out_of_core{};
  bool refine_exact_factors = true;
  std::optional<Preconditioner> preconditioner{};
  double tolerance = 1e-10;
  Index max_iterations = 20000;
  bool always_estimate = false;  ///< Analyse for MUMPS even if an iterative method is used.
  Index width = 1;               ///< The most right-hand sides at once.

  /// Whether a rank can have this much host memory. All ranks call it, and agree.
  std::function<bool(double)> fits = [](double) { return true; };
};

struct LinearSystem {
  SparseMatrix matrix;
  SparseMatrix gradient{};  ///< For edge elements; it may have no rows.
};

/// Factorise once, solve many times, by any method. All ranks make every call and get the whole
/// solution: MUMPS shares out its factors, and the other methods the right-hand sides.
class LinearSolver final : public Inverse {
 public:
  /// Chooses and analyses, and touches no GPU. The system must outlive the solver.
  LinearSolver(const Communicator& ranks, Place place, const LinearSystem& system,
               SolverOptions options);

  /// The method in words, with the reason if it was chosen.
  std::string description() const;
  Method method() const { return options_.method.value_or(Method::lu); }
  bool direct() const { return method() == Method::ldlt || method() == Method::lu; }
  const std::optional<MumpsEstimate>& estimate() const { return estimate_; }

  /// What a rank will need on the host, and in place().
  double host_bytes() const;
  double working_bytes() const;

  /// Where blocks must be.
  Place place() const { return mumps_ ? Place::host : place_; }

  /// Factorises, or makes the preconditioner. Fails if the matrix is singular. Returns a remark if
  /// it had to change its choice.
  std::string prepare();

  /// Fails unless the solution is accurate.
  void apply(const Block& b, Block& x) override;

  /// Of the last solve: Krylov iterations, or corrections.
  Index iterations() const { return iterations_; }
  Accuracy measure(const Block& b, const Block& x) const;

 private:
  Preconditioner preconditioner() const {
    return options_.preconditioner.value_or(Preconditioner::none);
  }
  void require_suitable_matrix() const;
  void choose();
  void choose_iterative(const std::string& reason);
  void analyse_for_mumps();
  bool exact_factors() const { return options_.single != true && options_.low_rank_tolerance == 0; }
  void factorise_with_mumps();
  void require_regular(const Communicator& ranks, Inverse& factors) const;
  void solve_directly(const Communicator& ranks, Inverse& factors, const Block& b, Block& x);
  void solve_here(const Block& b, Block& x);
  void solve_own_share(const Block& b, Block& x);

  const Communicator& ranks_;
  Place place_;
  const LinearSystem& system_;
  SolverOptions options_;
  MatrixFacts facts_;
  std::string reason_;
  bool chose_single_ = false;
  std::optional<MumpsEstimate> estimate_;
  std::unique_ptr<Mumps> mumps_;
  std::unique_ptr<Umfpack> umfpack_;
  std::unique_ptr<Inverse> inverse_;  // UMFPACK's factors, or the preconditioner.
  std::unique_ptr<Refiner> refiner_;
  Index iterations_ = 0;
};

}  // namespace recko
