#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/grid.hpp"

namespace recko {

/// A group of mirrors of a box of voxels. An element names the axes that it flips (1 = x, 2 = y,
/// 4 = z). They are listed so that elements i and j compose to element i ^ j; the first is 0.
using MirrorGroup = std::vector<unsigned>;

/// The voxel that flipping `axes` takes `voxel` to.
Index mirror_voxel(const Shape& shape, Index voxel, unsigned axes);

/// The numbering in which layouts see an image.
///
/// One voxel of each set of mirror images becomes a *cell*, and the cell's *lanes* hold them all,
/// for one or more frames: element (cell * lanes + frame * mirrors + m) is the voxel that mirror m
/// takes the cell's own to. So folding an image only permutes it. Cells are numbered by bricks of
/// 8, and bricks along a Z curve, so that neighbours in space are neighbours in memory.
class ColumnSpace {
 public:
  /// A `brick` of 1 x 1 x 1 keeps the columns in their own order.
  ColumnSpace(const Shape& shape, const Shape& brick, const MirrorGroup& mirrors, int frames);

  const Shape& shape() const { return shape_; }
  Index columns() const { return std::ssize(positions_); }
  Index cells() const { return cells_; }  ///< A multiple of 8.
  int mirrors() const { return mirrors_; }
  int frames() const { return frames_; }
  int lanes() const { return mirrors_ * frames_; }
  Index size() const { return cells_ * lanes(); }

  /// For each column, twist * cells() + cell, where mirror `twist` takes the cell to the column.
  std::span<const std::uint32_t> positions() const { return positions_; }

  /// A cell on a mirror plane holds the same voxel in several lanes. Bit m of its byte is set if
  /// mirror m leaves it in place. Empty if there are no such cells.
  const std::vector<std::uint8_t>& fixed_by() const { return fixed_by_; }

  /// Writes an image into all of its lanes of `folded`.
  void fold(std::span<const float> image, int frame, std::span<float> folded) const;

  /// Reads an image back.
  void unfold(std::span<const float> folded, int frame, std::span<float> image) const;

  /// Reads a back projection, in which the lanes that hold one voxel have a part of it each.
  void unfold_sum(std::span<const float> folded, int frame, std::span<float> image) const;

 private:
  template <class Visit>
  void for_each_lane(int frame, const Visit& visit) const;

  Shape shape_;
  int mirrors_;
  int frames_;
  Index cells_ = 0;
  std::vector<std::uint32_t> positions_;
  std::vector<std::uint8_t> fixed_by_;
};

}  // namespace recko
