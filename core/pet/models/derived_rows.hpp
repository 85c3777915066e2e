#pragma once

#include <functional>

#include "core/pet/models/ray_matrix.hpp"
#include "core/pet/scanner/pose.hpp"

namespace recko::pet {

/// Rows taken from another matrix in any order, as for events, and weighted by time of flight if
/// there is a kernel. The matrix and its lines must outlive it.
class DerivedRows final : public RowSource, public RayMatrix {
 public:
  struct Origin {
    Index row;
    double tof_mm;               ///< From the middle of the row's line towards its `to`.
    const Pose* move = nullptr;  ///< Takes its rays to the image. The matrix must be of chords.
  };

  DerivedRows(const RowSource& base, const Lines& lines, const Grid& grid, Index rows,
              std::function<Origin(Index)> origin, std::optional<TofKernel> kernel);

  /// The same rows of another matrix on the same lines.
  DerivedRows(const DerivedRows& other, const RowSource& base, const Grid& grid)
      : DerivedRows(base, other.lines_, grid, other.rows_, other.origin_, other.kernel_) {}

  Index rows() const override { return rows_; }
  Index columns() const override { return base_.columns(); }
  Index expected_entries(Index row) const override;
  bool sizes_are_exact() const override { return !kernel_ && base_.sizes_are_exact(); }
  void read(std::span<const Index> rows, RowBuffer& out) const override;

  bool has_rays() const override { return rays_ != nullptr; }
  void rays(Index row, std::vector<WeightedRay>& out) const override;
  double rays_in_row() const override { return rays_->rays_in_row(); }
  double fov_radius_mm() const override { return rays_->fov_radius_mm(); }
  const TubeTracer* tube() const override { return rays_->tube(); }
  const TofKernel* tof() const override { return kernel_ ? &*kernel_ : nullptr; }

 private:
  std::optional<Line> line_of(const Origin& origin) const;
  TofAxis axis_of(const Origin& origin) const;
  void read_untimed(Index row, const Origin& origin, RowBuffer& out) const;

  const RowSource& base_;
  const RayMatrix* rays_;
  const Lines& lines_;
  Grid grid_;
  Index rows_;
  std::function<Origin(Index)> origin_;
  std::optional<TofKernel> kernel_;
};

}  // namespace recko::pet
