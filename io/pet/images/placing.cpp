#include "io/pet/images/placing.hpp"

#include "core/base/error.hpp"
#include "io/files/text.hpp"

namespace recko::io {

double as_written(double value) {
  return parse_real(fmt::format("{}", static_cast<float>(value))).value_or(value);
}

Placing::Placing(const Shape& sizes, const Affine& affine, bool is_centred, const std::string& name)
    : sizes_(sizes) {
  std::array<int, 3> becomes{};
  for (int i = 0; i < 3; ++i) {
    const Point& step = affine.steps[i];
    const int axis = becomes[i] = static_cast<int>(
        std::ranges::max_element(step, {}, [](double part) { return std::abs(part); }) -
        step.begin());
    const double astray = std::abs(step[(axis + 1) % 3]) + std::abs(step[(axis + 2) % 3]);
    if (astray * static_cast<double>(sizes[i]) > 0.1 * std::abs(step[axis]) ||
        std::count(becomes.begin(), becomes.begin() + i, axis) > 0) {
      oblique = affine;
    }
    grid.shape[axis] = sizes[i];
    grid.voxel_mm[axis] = as_written(std::abs(step[axis]));
    grid.origin_mm[axis] =
        as_written(affine.origin[axis]) -
        (step[axis] < 0 ? static_cast<double>(sizes[i] - 1) * grid.voxel_mm[axis] : 0);
    strides_[i] = step[axis] < 0 ? -1 : 1;
  }
  if (oblique) {
    grid = {sizes};
    strides_ = {1, 1, 1};
    becomes = {0, 1, 2};
  }
  if (!grid.valid())
    fail(Status::data, "{}: its affine or its shape is impossible, or it has more than {} voxels",
         name, max_voxels);
  // One that is centred but for rounding is made exactly so.
  const Grid centred = Grid::centred(grid.shape, grid.voxel_mm);
  for (int axis = 0; axis < 3; ++axis) {
    if (is_centred || std::abs(grid.middle(axis)) < 1e-6 * grid.extent(axis))
      grid.origin_mm[axis] = centred.origin_mm[axis];
  }
  const Shape steps{1, grid.shape[0], grid.shape[0] * grid.shape[1]};
  for (int i = 0; i < 3; ++i) {
    strides_[i] *= steps[becomes[i]];
    if (strides_[i] < 0) first_ -= strides_[i] * (sizes[i] - 1);
  }
}

void Placing::put(Index line, std::span<const float> values, std::span<float> image) const {
  Index at = line / (sizes_[1] * sizes_[2]) * grid.voxels() + first_ +
             line % sizes_[1] * strides_[1] + line / sizes_[1] % sizes_[2] * strides_[2];
  for (const float value : values) image[std::exchange(at, at + strides_[0])] = value;
}

}  // namespace recko::io
