#include "core/solvers/block_cg.hpp"

#include <utility>

namespace recko {

BlockCg::BlockCg(const BlockMatrix& matrix, Inverse& preconditioner, bool hermitian,
                 Block& residuals, Block& x)
    : matrix_(matrix),
      preconditioner_(preconditioner),
      hermitian_(hermitian),
      mixer_(x),
      basis_(residuals),
      x_(x),
      directions_(x.zeros_like()),
      work_(x.zeros_like()),
      shares_(x.width(), 1),
      change_(x.width()),
      rho_(x.width(), 1) {}

std::optional<std::vector<double>> BlockCg::tidy() {
  const auto root = mixer_.products(basis_, basis_, true).root();
  const auto inverse = root ? root->solved(Square(x_.width(), 1)) : std::nullopt;
  if (!root || !inverse) return std::nullopt;
  mixer_.mix(1, basis_, *inverse, 0, work_);
  std::swap(basis_, work_);
  shares_ = *root * shares_;
  change_ = *root * change_;
  std::vector<double> norms(x_.width());
  for (Index v = 0; v < x_.width(); ++v) {
    for (Index i = 0; i < x_.width(); ++i) norms[v] = std::hypot(norms[v], std::abs(shares_(i, v)));
  }
  return norms;
}

bool BlockCg::step() {
  preconditioner_.apply(basis_, work_);
  const Square before = std::exchange(rho_, mixer_.products(basis_, work_, hermitian_));
  const Square change = std::exchange(change_, Square(x_.width(), 1));
  const auto beta = before.solved(change.transposed(hermitian_) * rho_);
  if (!beta) return false;
  mixer_.mix(1, directions_, *beta, 1, work_);
  std::swap(directions_, work_);
  matrix_.multiply(directions_, work_);
  const auto alpha = mixer_.products(directions_, work_, hermitian_).solved(rho_);
  if (!alpha) return false;
  mixer_.mix(-1, work_, *alpha, 1, basis_);
  mixer_.mix(1, directions_, *alpha * shares_, 1, x_);
  return true;
}

const Block& BlockCg::residuals() {
  mixer_.mix(1, basis_, shares_, 0, work_);
  return work_;
}

}  // namespace recko
