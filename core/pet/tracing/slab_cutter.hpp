#pragma once

#include <vector>

#include "core/pet/tracing/slab_window.hpp"
#include "core/sparse/rows/column_space.hpp"

namespace recko::pet {

/// Prepares the rays of a matrix for the tracers, in double precision.
class SlabCutter {
 public:
  /// The columns must be in their own order, and each mirror must flip one axis or be made of such.
  SlabCutter(const RayMatrix& matrix, const Grid& grid, const ColumnSpace& space,
             const Mirrors& mirrors);

  const RayMatrix& matrix() const { return matrix_; }
  const FoldedAxes& axes() const { return axes_; }
  const TofKernel* tof() const { return matrix_.tof(); }

  /// Appends the rays of a row that meet the image.
  void cut(Index row, std::vector<SlabRay>& out) const;

  /// For each cell, whether it is in the field of view. Tracers do not look at that.
  const std::vector<std::uint8_t>& in_view() const { return in_view_; }

 private:
  const RayMatrix& matrix_;
  SlabWindow window_;
  FoldedAxes axes_{};
  std::vector<std::uint8_t> in_view_;
};

}  // namespace recko::pet
