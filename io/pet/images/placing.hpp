#pragma once

#include "io/pet/images/oblique.hpp"

namespace recko::io {

/// The shortest decimal that gives this float: 2.6, and not 2.5999999.
double as_written(double value);

/// The grid along x, y and z, and where each of a file's voxels goes in it.
class Placing {
 public:
  /// With `is_centred` the affine's origin does not count.
  Placing(const Shape& sizes, const Affine& affine, bool is_centred, const std::string& name);

  /// Takes a line along the file's first axis. Lines count through all frames.
  void put(Index line, std::span<const float> values, std::span<float> image) const;

  Grid grid;
  std::optional<Affine> oblique;  ///< If so, the voxels stay in the file's order.

 private:
  Shape sizes_;
  Shape strides_{};
  Index first_ = 0;
};

}  // namespace recko::io
