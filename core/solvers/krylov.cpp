#include "core/solvers/krylov.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/base/error.hpp"
#include "core/device/random.hpp"
#include "core/solvers/block_cg.hpp"
#include "core/solvers/block_kernels.hpp"

namespace recko {
namespace {

/// Each vector has its own coefficients. Those of a vector that has converged are 0.
class Iteration {
 public:
  Iteration(const BlockMatrix& matrix, const Units& units, Inverse& preconditioner,
            const KrylovOptions& options, const Block& b, Block& x)
      : matrix_(matrix),
        units_(units),
        preconditioner_(preconditioner),
        options_(options),
        algebra_(b.place(), b.width()),
        b_(b),
        x_(x),
        r_(b.zeros_like()),
        sizes_(algebra_.norms(b)) {}

  /// Rounding lets the updated residual drift from the true one, so a method starts again from the
  /// true one for as long as that helps.
  ///
  /// The first run weighs the rows by the preconditioner's guess at x, and reduces the weighted
  /// residual as far as the plain one. So an x that grows without bound cannot pass for accurate.
  Index solve() {
    x_.zero();
    preconditioner_.apply(b_, r_);
    weights_ = algebra_.weights(units_, r_);
    for (const double size : weighted_norms(b_)) weighted_sizes_.push_back(std::max(1.0, size));
    for (double before = HUGE_VAL;;) {
      matrix_.multiply(x_, r_);
      algebra_.combine(algebra_.all(1), b_, algebra_.all(-1), r_);
      active_.assign(b_.width(), true);
      if (!goes_on(algebra_.norms(r_), algebra_.largest(r_, weights_))) return iterations_;
      if (worst_ > 0.9 * before) {
        give_up("it stagnates",
                "the matrix is singular, or too ill-conditioned for solver.tolerance, or has rows "
                "whose rounding errors outweigh b; try a direct method");
      }
      if (iterations_ > 0) before = worst_;
      if (options_.method == Method::bicgstab) {
        run_bicgstab();
      } else if (!std::exchange(options_.together, false)) {
        run_cg();
      } else if (!run_together()) {
        x_.zero();
        iterations_ = 0;
        continue;
      }
      weights_ = algebra_.weights(units_, x_);
      weighted_sizes_.assign(b_.width(), 1);
    }
  }

 private:
  [[noreturn]] void give_up(const char* what, const char* advice) const {
    constexpr std::array names{"LDLT", "LU", "CG", "COCG", "BiCGSTAB"};
    fail(Status::numerical,
         "{} did not converge: {} after {} iterations, at a residual of {:.1e}; {}",
         names[static_cast<int>(options_.method)], what, iterations_, worst_, advice);
  }

  [[noreturn]] void break_down() const {
    give_up("it broke down", "the matrix may be singular; try a direct method");
  }

  bool goes_on(const std::vector<double>& residuals, const std::vector<double>& errors) {
    worst_ = 0;
    for (std::size_t v = 0; v < active_.size(); ++v) {
      if (!active_[v]) continue;
      const double plain = residuals[v] == 0 ? 0 : residuals[v] / sizes_[v];
      const double weighted = errors[v] / weighted_sizes_[v];
      if (!std::isfinite(plain + weighted)) break_down();
      active_[v] = std::max(plain, weighted) > options_.tolerance;
      worst_ = std::max({worst_, plain, weighted});
    }
    return worst_ > options_.tolerance;
  }

  /// The weighted residual takes a sweep of its own, so it waits until a plain one is small.
  bool goes_on(const std::vector<double>& residuals) {
    bool near = false;
    for (std::size_t v = 0; v < active_.size(); ++v)
      near = near || (active_[v] && !(residuals[v] / sizes_[v] > options_.tolerance));
    return goes_on(residuals, near ? weighted_norms(r_) : std::vector<double>(active_.size()));
  }

  std::vector<double> weighted_norms(const Block& a) const {
    return roots_of(algebra_.dot(a, a, weights_, true));
  }

  void count_iteration() {
    if (iterations_ == options_.max_iterations)
      give_up("it reached solver.max_iterations", "try another preconditioner, or a direct method");
    ++iterations_;
  }

  PerVector ratio(PerVector above, const PerVector& below) const {
    for (std::size_t v = 0; v < above.size(); ++v) {
      above[v] = active_[v] ? above[v] / below[v] : 0;
      if (!std::isfinite(std::abs(above[v]))) break_down();
    }
    return above;
  }

  /// False if it breaks down or stalls, as it does when right-hand sides depend on one another.
  bool run_together() {
    constexpr Index steps_between_checks = 8;
    BlockCg block(matrix_, preconditioner_, options_.method == Method::cg, r_, x_);
    double best = HUGE_VAL;
    for (Index best_at = 0; iterations_ < 2 * best_at + 1000;) {
      const auto norms = block.tidy();
      if (!norms) return false;
      double worst = 0;
      for (std::size_t v = 0; v < sizes_.size(); ++v)
        worst = std::max(worst, (*norms)[v] / sizes_[v]);
      if (worst < best / 2) std::tie(best, best_at) = std::pair(worst, iterations_);
      active_.assign(b_.width(), true);
      if (worst <= options_.tolerance && !goes_on(*norms, weighted_norms(block.residuals())))
        return true;
      for (Index i = 0; i < steps_between_checks; ++i) {
        if (iterations_++ == options_.max_iterations || !block.step()) return false;
      }
    }
    return false;
  }

  /// COCG is CG with the unconjugated product.
  void run_cg() {
    const bool hermitian = options_.method == Method::cg;
    Block z = r_.zeros_like();
    Block p = r_.zeros_like();
    Block q = r_.zeros_like();
    PerVector rho = algebra_.all(1);
    PerVector alpha;
    do {
      count_iteration();
      preconditioner_.apply(r_, z);
      const PerVector before = std::exchange(rho, algebra_.dot(r_, z, hermitian));
      algebra_.combine(algebra_.all(1), z, ratio(rho, before), p);
      matrix_.multiply(p, q);
      const PerVector curvature = algebra_.dot(p, q, hermitian);
      for (std::size_t v = 0; hermitian && v < rho.size(); ++v) {
        if (active_[v] && curvature[v].real() * rho[v].real() < 0)
          give_up("it found that the matrix or its preconditioner is not definite",
                  "try cocg, bicgstab or a direct method");
      }
      alpha = ratio(rho, curvature);
    } while (goes_on(algebra_.advance(alpha, p, q, x_, r_)));
  }

  /// A random one, since the usual choice of the first residual breaks down for a sparse b.
  Block shadow_residual() const {
    Numbers values(r_.parts(), r_.rows() * r_.width());
    for (Index row = 0; row < r_.rows(); ++row) {
      Random random(1, row);
      const Complex value{random.uniform() - 0.5, random.uniform() - 0.5};
      for (Index v = 0; v < r_.width(); ++v) values.set(row * r_.width() + v, value);
    }
    return {r_.place(), r_.rows(), r_.width(), values};
  }

  /// Preconditioned from the right, and with the rows weighted in its inner products.
  void run_bicgstab() {
    const Block shadow = shadow_residual();
    Block p = r_.zeros_like();
    Block v = r_.zeros_like();
    Block z = r_.zeros_like();
    Block t = r_.zeros_like();
    const PerVector one = algebra_.all(1);
    PerVector rho = one;
    PerVector alpha = one;
    PerVector omega = one;
    do {
      count_iteration();
      const PerVector before = std::exchange(rho, algebra_.dot(shadow, r_, weights_, false));
      PerVector beta = ratio(ratio(rho, before), omega);
      for (std::size_t i = 0; i < beta.size(); ++i) {
        beta[i] *= alpha[i];
        omega[i] = -omega[i];
      }
      algebra_.combine(omega, v, one, p);
      algebra_.combine(one, r_, beta, p);
      preconditioner_.apply(p, z);
      matrix_.multiply(z, v);
      alpha = ratio(rho, algebra_.dot(shadow, v, weights_, false));
      if (!goes_on(algebra_.advance(alpha, z, v, x_, r_))) return;
      preconditioner_.apply(r_, z);
      matrix_.multiply(z, t);
      omega = ratio(algebra_.dot(t, r_, weights_, true), algebra_.dot(t, t, weights_, true));
    } while (goes_on(algebra_.advance(omega, z, t, x_, r_)));
  }

  const BlockMatrix& matrix_;
  const Units& units_;
  Inverse& preconditioner_;
  KrylovOptions options_;
  BlockAlgebra algebra_;
  const Block& b_;
  Block& x_;
  Block r_;
  std::vector<double> sizes_;
  RowWeights weights_{};
  std::vector<double> weighted_sizes_;
  std::vector<bool> active_;
  double worst_ = 0;
  Index iterations_ = 0;
};

}  // namespace

bool solves_together(const Block& b) {
  return runs_on_gpu(b.place()) && b.width() >= 4 && b.width() <= 64 && b.rows() >= 20000;
}

Index solve_krylov(const BlockMatrix& matrix, const Units& units, Inverse& preconditioner,
                   const KrylovOptions& options, const Block& b, Block& x) {
  return Iteration(matrix, units, preconditioner, options, b, x).solve();
}

}  // namespace recko
