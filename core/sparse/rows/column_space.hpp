#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/grid.hpp"

namespace recko {

/// A set of mirrors of a box of voxels. An element names the axes that it flips (1 = x, 2 = y,
/// 4 = z). They are listed so that elements i and j compose to element i ^ j; the first is 0.
using Mirrors = std::vector<unsigned>;

/// The voxel that flipping `axes` takes `voxel` to.
Index mirror_voxel(const Shape& shape, Index voxel, unsigned axes);

/// The lanes that hold one voxel have a copy each of an image, and a part each of a sum, such as a
/// back projection.
enum class FoldKind { image, sum };

/// Where one frame's voxels are in a ColumnSpace, in a form that kernels can take.
struct FrameLanes {
  const std::uint32_t* positions;
  const std::uint8_t* fixed_by;  ///< Null if no cell lies on a mirror plane.
  std::uint32_t cells;
  int lanes;
  int first_lane;
  FoldKind kind;

  RECKO_KERNEL_FUNCTION void fold(Index voxel, float value, float* folded) const {
    float parts = 0;
    if (kind == FoldKind::sum) for_each(voxel, [&](Index) { ++parts; });
    for_each(voxel, [&](Index element) { folded[element] = parts > 1 ? value / parts : value; });
  }

  RECKO_KERNEL_FUNCTION float unfold(Index voxel, const float* folded) const {
    float value = 0;
    for_each(voxel, [&](Index element) {
      value = kind == FoldKind::sum ? value + folded[element] : folded[element];
    });
    return value;
  }

  /// Calls visit(element) for each element that holds the voxel.
  template <class Visit>
  RECKO_KERNEL_FUNCTION void for_each(Index voxel, const Visit& visit) const {
    const std::uint32_t twist = positions[voxel] / cells;
    const Index cell = positions[voxel] - twist * cells;
    const unsigned fixed = fixed_by == nullptr ? 1 : fixed_by[cell];
    for (unsigned m = 0; (fixed >> m) != 0; ++m) {
      if (((fixed >> m) & 1U) != 0) visit(cell * lanes + first_lane + (twist ^ m));
    }
  }
};

/// The numbering in which layouts see an image.
///
/// One voxel of each set of mirror images becomes a *cell*, and the cell's *lanes* hold them all,
/// for one or more frames: element (cell * lanes + frame * mirrors + m) is the voxel that mirror m
/// takes the cell's own to. So folding an image only permutes it. Cells are numbered by bricks of
/// 8, and bricks along a Z curve, so that neighbours in space are neighbours in memory.
class ColumnSpace {
 public:
  /// A `brick` of 1 x 1 x 1 keeps the columns in their own order.
  ColumnSpace(const Shape& shape, const Shape& brick, const Mirrors& mirrors, int frames);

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

  /// With the tables that the host holds.
  FrameLanes lanes_of(FoldKind kind, int frame) const;

  /// These move one frame between a plain image and its lanes, on the host.
  void fold(FoldKind kind, std::span<const float> plain, int frame, std::span<float> folded) const;
  void unfold(FoldKind kind, std::span<const float> folded, int frame,
              std::span<float> plain) const;

 private:
  Shape shape_;
  int mirrors_;
  int frames_;
  Index cells_ = 0;
  std::vector<std::uint32_t> positions_;
  std::vector<std::uint8_t> fixed_by_;
};

}  // namespace recko
