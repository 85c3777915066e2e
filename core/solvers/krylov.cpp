#include "core/solvers/krylov.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/device/random.hpp"
#include "core/solvers/block_kernels.hpp"

namespace recko {
namespace {

/// Each vector has its own coefficients. Those of a vector that has converged are 0.
class Iteration {
 public:
  Iteration(const BlockMatrix& matrix, Inverse& preconditioner, const KrylovOptions& options,
            const Block& b, Block& x)
      : matrix_(matrix),
        preconditioner_(preconditioner),
        options_(options),
        algebra_(b.place(), b.width()),
        b_(b),
        x_(x),
        r_(b.zeros_like()),
        sizes_(algebra_.norms(b)) {}

  /// Rounding lets the updated residual drift from the true one, so a method starts again from the
  /// true one for as long as that helps.
  Index solve() {
    x_.zero();
    for (double before = HUGE_VAL;;) {
      matrix_.multiply(x_, r_);
      algebra_.combine(algebra_.all(1), b_, algebra_.all(-1), r_);
      if (!goes_on(algebra_.norms(r_))) return iterations_;
      if (worst_ > 0.9 * before) {
        give_up("it stagnates",
                "the matrix is singular, or too ill-conditioned for solver.tolerance");
      }
      before = worst_;
      options_.method == Krylov::bicgstab ? run_bicgstab() : run_cg();
    }
  }

 private:
  [[noreturn]] void give_up(const char* what, const char* advice) const {
    constexpr std::array names{"CG", "COCG", "BiCGSTAB"};
    fail(Status::numerical,
         "{} did not converge: {} after {} iterations, at a residual of {:.1e}; {}",
         names[static_cast<int>(options_.method)], what, iterations_, worst_, advice);
  }

  [[noreturn]] void break_down() const {
    give_up("it broke down", "the matrix may be singular; try a direct method");
  }

  bool goes_on(const std::vector<double>& residuals) {
    worst_ = 0;
    active_.resize(residuals.size());
    for (std::size_t v = 0; v < residuals.size(); ++v) {
      const double relative = residuals[v] == 0 ? 0 : residuals[v] / sizes_[v];
      if (!std::isfinite(relative)) break_down();
      active_[v] = relative > options_.tolerance;
      worst_ = std::max(worst_, relative);
    }
    return worst_ > options_.tolerance;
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

  /// COCG is CG with the unconjugated product.
  void run_cg() {
    const bool hermitian = options_.method == Krylov::cg;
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

  /// Preconditioned from the right.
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
      const PerVector before = std::exchange(rho, algebra_.dot(shadow, r_, true));
      PerVector beta = ratio(ratio(rho, before), omega);
      for (std::size_t i = 0; i < beta.size(); ++i) {
        beta[i] *= alpha[i];
        omega[i] = -omega[i];
      }
      algebra_.combine(omega, v, one, p);
      algebra_.combine(one, r_, beta, p);
      preconditioner_.apply(p, z);
      matrix_.multiply(z, v);
      alpha = ratio(rho, algebra_.dot(shadow, v, true));
      if (!goes_on(algebra_.advance(alpha, z, v, x_, r_))) return;
      preconditioner_.apply(r_, z);
      matrix_.multiply(z, t);
      omega = ratio(algebra_.dot(t, r_, true), algebra_.dot(t, t, true));
    } while (goes_on(algebra_.advance(omega, z, t, x_, r_)));
  }

  const BlockMatrix& matrix_;
  Inverse& preconditioner_;
  KrylovOptions options_;
  BlockAlgebra algebra_;
  const Block& b_;
  Block& x_;
  Block r_;
  std::vector<double> sizes_;
  std::vector<bool> active_;
  double worst_ = 0;
  Index iterations_ = 0;
};

}  // namespace

Index solve_krylov(const BlockMatrix& matrix, Inverse& preconditioner, const KrylovOptions& options,
                   const Block& b, Block& x) {
  return Iteration(matrix, preconditioner, options, b, x).solve();
}

}  // namespace recko
