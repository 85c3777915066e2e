#pragma once

#include "core/solvers/block.hpp"

namespace recko {

/// Applies a matrix's inverse, or an approximation to it.
class Inverse {
 public:
  virtual ~Inverse() = default;

  /// x = A^-1 b. The two are different blocks.
  virtual void apply(const Block& b, Block& x) = 0;
};

}  // namespace recko
