#pragma once

#include "io/pet/common/contents.hpp"

namespace recko::io {

/// Where a file's voxel (i, j, k) lies: at origin + i steps[0] + j steps[1] + k steps[2], in mm.
struct Affine {
  Point origin;
  std::array<Point, 3> steps;
};

/// Interpolates an image whose axes are oblique, and whose grid gives only its shape, onto a grid
/// along x, y and z that holds it. The corners that it does not reach get its lowest value if that
/// is negative, as the air of a CT is, and otherwise 0.
void straighten(const Affine& affine, const std::string& name, Image& image);

}  // namespace recko::io
