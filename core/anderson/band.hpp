#pragma once

#include <span>
#include <vector>

#include "core/anderson/box.hpp"

namespace recko::anderson {

/// The lower half of a symmetric band matrix as LAPACK stores it, with room for the bulges that its
/// reduction makes.
class Band {
 public:
  /// All zeros. The width is 32, 48 or 64.
  void reset(Index order, Index width);

  /// Column j starts with its diagonal entry, at data() + j * stride().
  double* data() { return values_.data(); }
  Index stride() const { return 3 * width_; }
  double bytes() const { return 8.0 * static_cast<double>(values_.size()); }

  /// Divides the entries by a power of 2, so that their squares stay in range, and returns that.
  double make_unitless();

  /// Rising. It uses up the matrix.
  std::vector<double> levels();

 private:
  Index order_ = 0;
  Index width_ = 0;
  std::vector<double> values_;
};

}  // namespace recko::anderson
