#include "io/pet/images/oblique.hpp"

#include "core/base/error.hpp"
#include "core/base/vectors.hpp"
#include "io/files/memory.hpp"

namespace recko::io {
namespace {

/// Linear between the centres, and constant over the outermost half voxels.
float interpolated(const Grid& grid, const float* values, const Point& at, float outside) {
  Shape low{};
  Point part{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto last = static_cast<double>(grid.shape[axis] - 1);
    if (at[axis] < -0.5 || at[axis] > last + 0.5) return outside;
    const double inside = std::clamp(at[axis], 0.0, last);
    low[axis] = static_cast<Index>(inside);
    part[axis] = inside - std::floor(inside);
  }
  double sum = 0;
  for (unsigned corner = 0; corner < 8; ++corner) {
    Shape voxel = low;
    double weight = 1;
    for (unsigned axis = 0; axis < 3; ++axis) {
      const bool is_high = ((corner >> axis) & 1U) != 0;
      voxel[axis] += is_high ? 1 : 0;
      weight *= is_high ? part[axis] : 1 - part[axis];
    }
    if (weight > 0) sum += weight * values[grid.voxel(voxel[0], voxel[1], voxel[2])];
  }
  return static_cast<float>(sum);
}

}  // namespace

void straighten(const Affine& affine, const std::string& name, Image& image) {
  const auto& steps = affine.steps;
  const double volume = dot(steps[0], cross(steps[1], steps[2]));
  if (!(std::abs(volume) > 0.01 * norm(steps[0]) * norm(steps[1]) * norm(steps[2])))
    fail(Status::data, "{}: its affine is flat, so it places no volume", name);
  // A point's indices are its products with these.
  std::array<Point, 3> duals{};
  for (int i = 0; i < 3; ++i)
    duals[i] = moved({}, 1 / volume, cross(steps[(i + 1) % 3], steps[(i + 2) % 3]));
  const Grid from = image.grid;
  Grid grid;
  for (int axis = 0; axis < 3; ++axis) {
    double extent = 0;
    double middle = affine.origin[axis];
    for (int i = 0; i < 3; ++i) {
      extent += std::abs(steps[i][axis]) * static_cast<double>(from.shape[i]);
      middle += steps[i][axis] * static_cast<double>(from.shape[i] - 1) / 2;
    }
    grid.voxel_mm[axis] = 1 / norm({duals[0][axis], duals[1][axis], duals[2][axis]});
    grid.shape[axis] =
        static_cast<Index>(std::min(0x1p31, std::ceil(extent / grid.voxel_mm[axis] - 1e-6)));
    grid.origin_mm[axis] =
        middle - grid.voxel_mm[axis] * static_cast<double>(grid.shape[axis] - 1) / 2;
  }
  if (!grid.valid())
    fail(Status::data, "{}: along the scanner's axes it would have more than {} voxels", name,
         max_voxels);
  // A single plane of 512 x 512 grows some 200 times at the worst tilt.
  const auto count = static_cast<double>(image.frames() * grid.voxels());
  if (count > 1e6 && grid.voxels() > 1000 * from.voxels())
    fail(Status::data, "{}: along the scanner's axes it would have over 1000 times its voxels",
         name);
  require_memory(4 * count, name);
  const float outside = std::min(0.0F, std::ranges::min(image.values));
  std::vector<float> values(image.frames() * grid.voxels());
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Point way = difference(grid.centre(grid.indices(i % grid.voxels())), affine.origin);
    values[i] = interpolated(from, &image.values[i / grid.voxels() * from.voxels()],
                             {dot(duals[0], way), dot(duals[1], way), dot(duals[2], way)}, outside);
  }
  image.grid = grid;
  image.values = std::move(values);
}

}  // namespace recko::io
