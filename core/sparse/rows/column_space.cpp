#include "core/sparse/rows/column_space.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/device/runtime.hpp"

namespace recko {
namespace {

Shape flipped(const Shape& shape, Shape at, unsigned axes) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (((axes >> axis) & 1U) != 0) at[axis] = shape[axis] - 1 - at[axis];
  }
  return at;
}

Index linear(const Shape& shape, const Shape& at) { return Grid{shape}.voxel(at[0], at[1], at[2]); }

/// The box that holds the lowest-numbered voxel of each set of mirror images. Every mirror halves
/// the slowest axis that it flips.
Shape folded_shape(const Shape& shape, const Mirrors& mirrors) {
  Shape box = shape;
  for (const unsigned axes : mirrors) {
    if (axes == 0) continue;
    const int slowest = axes >= 4 ? 2 : static_cast<int>(axes / 2);
    box[slowest] = divide_up(shape[slowest], 2);
  }
  return box;
}

/// Numbers the boxes of a lattice along a Z curve, without gaps.
void number_along_curve(const Shape& lattice, const Shape& low, const Shape& size,
                        std::vector<std::uint32_t>& numbers, std::uint32_t& next) {
  if (low[0] >= lattice[0] || low[1] >= lattice[1] || low[2] >= lattice[2]) return;
  int longest = 0;
  for (int axis = 1; axis < 3; ++axis) longest = size[axis] > size[longest] ? axis : longest;
  if (size[longest] == 1) {
    numbers[linear(lattice, low)] = next++;
    return;
  }
  Shape half = size;
  half[longest] /= 2;
  Shape upper = low;
  upper[longest] += half[longest];
  number_along_curve(lattice, low, half, numbers, next);
  number_along_curve(lattice, upper, half, numbers, next);
}

/// Gives the voxels of a box their cell numbers.
class BrickOrder {
 public:
  BrickOrder(const Shape& box, const Shape& brick) : box_(box), in_order_(brick == Shape{1, 1, 1}) {
    Index side = 1;
    for (int axis = 0; axis < 3; ++axis) {
      while ((Index{1} << shift_[axis]) < brick[axis]) ++shift_[axis];
      lattice_[axis] = divide_up(box[axis], brick[axis]);
      while (side < lattice_[axis]) side *= 2;
    }
    if (in_order_) return;
    numbers_.resize(lattice_[0] * lattice_[1] * lattice_[2]);
    std::uint32_t next = 0;
    number_along_curve(lattice_, {0, 0, 0}, {side, side, side}, numbers_, next);
  }

  Index cells() const {
    return in_order_ ? round_up(box_[0] * box_[1] * box_[2], 8) : 8 * std::ssize(numbers_);
  }

  Index cell(const Shape& at) const {
    if (in_order_) return linear(box_, at);
    Shape brick;
    Index within = 0;
    for (int axis = 2; axis >= 0; --axis) {
      brick[axis] = at[axis] >> shift_[axis];
      within = (within << shift_[axis]) + at[axis] - (brick[axis] << shift_[axis]);
    }
    return 8 * Index{numbers_[linear(lattice_, brick)]} + within;
  }

 private:
  Shape box_;
  bool in_order_;
  Shape shift_{};
  Shape lattice_{};
  std::vector<std::uint32_t> numbers_;
};

}  // namespace

Index mirror_voxel(const Shape& shape, Index voxel, unsigned axes) {
  return linear(shape, flipped(shape, Grid{shape}.indices(voxel), axes));
}

ColumnSpace::ColumnSpace(const Shape& shape, const Shape& brick, const Mirrors& mirrors, int frames)
    : shape_(shape),
      mirrors_(static_cast<int>(mirrors.size())),
      frames_(frames),
      positions_(shape[0] * shape[1] * shape[2]) {
  const BrickOrder order(folded_shape(shape, mirrors), brick);
  cells_ = order.cells();
  narrow<std::uint32_t>(cells_ * mirrors_, "the image");
  if (mirrors_ > 1) fixed_by_.assign(cells_, 1);

  const auto place = [&](const Shape& at) {
    const Index column = linear(shape, at);
    Shape lowest = at;
    int twist = 0;
    unsigned fixed = 1;
    for (int m = 1; m < mirrors_; ++m) {
      const Shape image = flipped(shape, at, mirrors[m]);
      if (linear(shape, image) == column) fixed |= 1U << m;
      if (linear(shape, image) < linear(shape, lowest))
        std::tie(lowest, twist) = std::pair(image, m);
    }
    const Index cell = order.cell(lowest);
    positions_[column] = static_cast<std::uint32_t>(twist * cells_ + cell);
    if (twist == 0 && fixed != 1) fixed_by_[cell] = static_cast<std::uint8_t>(fixed);
  };
  for_each_range("sparse::columns::number", shape[1] * shape[2], [&](Index begin, Index end) {
    for (Index line = begin; line < end; ++line) {
      const Index y = line % shape[1];
      const Index z = line / shape[1];
      for (Index x = 0; x < shape[0]; ++x) place({x, y, z});
    }
  });
  if (std::ranges::all_of(fixed_by_, [](int fixed) { return fixed == 1; })) fixed_by_.clear();
}

FrameLanes ColumnSpace::lanes_of(FoldKind kind, int frame) const {
  return {positions_.data(),
          fixed_by_.empty() ? nullptr : fixed_by_.data(),
          static_cast<std::uint32_t>(cells_),
          lanes(),
          frame * mirrors_,
          kind};
}

void ColumnSpace::fold(FoldKind kind, std::span<const float> plain, int frame,
                       std::span<float> folded) const {
  for_each_range("sparse::columns::fold", columns(), [&](Index begin, Index end) {
    const FrameLanes own = lanes_of(kind, frame);
    for (Index voxel = begin; voxel < end; ++voxel) own.fold(voxel, plain[voxel], folded.data());
  });
}

void ColumnSpace::unfold(FoldKind kind, std::span<const float> folded, int frame,
                         std::span<float> plain) const {
  for_each_range("sparse::columns::unfold", columns(), [&](Index begin, Index end) {
    const FrameLanes own = lanes_of(kind, frame);
    for (Index voxel = begin; voxel < end; ++voxel) plain[voxel] = own.unfold(voxel, folded.data());
  });
}

}  // namespace recko
