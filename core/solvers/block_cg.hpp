#pragma once

#include "core/solvers/mixing.hpp"
#include "core/solvers/row_products.hpp"

namespace recko {

/// CG or COCG in which every right-hand side searches along the directions of all (O'Leary, Linear
/// Algebra Appl. 29, 293, 1980). The residuals are kept as an orthonormal basis times a square, for
/// they come to depend on one another (Dubrulle, Electron. Trans. Numer. Anal. 12, 216, 2001).
class BlockCg {
 public:
  /// It takes over `residuals`, which are those of x.
  BlockCg(const BlockMatrix& matrix, Inverse& preconditioner, bool hermitian, Block& residuals,
          Block& x);

  /// Makes the basis orthonormal, which it needs first and after every few steps. Returns the norms
  /// of the residuals. This and step() give nothing on a breakdown.
  std::optional<std::vector<double>> tidy();
  bool step();

  /// They last until the next call.
  const Block& residuals();

 private:
  const BlockMatrix& matrix_;
  Inverse& preconditioner_;
  bool hermitian_;
  Mixer mixer_;
  Block& basis_;
  Block& x_;
  Block directions_;
  Block work_;
  Square shares_;  ///< The residuals are the basis times this.
  Square change_;  ///< The last step's basis is this one's times this.
  Square rho_;
};

}  // namespace recko
