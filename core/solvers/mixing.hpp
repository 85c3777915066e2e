#pragma once

// Products that mix the vectors of a block.

#include <functional>
#include <optional>

#include "core/device/blas.hpp"
#include "core/solvers/block.hpp"

namespace recko {

/// A number for each pair of a block's vectors.
class Square {
 public:
  explicit Square(Index width = 0, Complex diagonal = 0);

  Index width() const { return width_; }
  Complex& operator()(Index i, Index j) { return values_[i + j * width_]; }
  Complex operator()(Index i, Index j) const { return values_[i + j * width_]; }

  Square operator*(const Square& right) const;
  Square transposed(bool conjugate) const;

  /// Its inverse times `right`, unless it is singular.
  std::optional<Square> solved(Square right) const;

  /// The upper triangle U with U^H U = this, unless a column of U nearly depends on the others.
  std::optional<Square> root() const;

 private:
  Index width_;
  std::vector<Complex> values_;
};

/// It takes a complex block as a real one of twice the width, for which BLAS is faster.
class Mixer {
 public:
  explicit Mixer(const Block& shape);

  /// a^H b, or a^T b without `conjugate`.
  Square products(const Block& a, const Block& b, bool conjugate) const;

  /// y <- scale x mixture + keep y
  void mix(double scale, const Block& x, const Square& mixture, double keep, Block& y);

 private:
  int parts_;
  int reals_;
  int rows_;
  Array<double> square_;
  std::function<void(const RealProduct&)> multiply_;
};

}  // namespace recko
