#pragma once

#include <optional>

#include "core/pet/scanner/geometry.hpp"

namespace recko::pet {

/// STIR's usual grid for a sinogram; half a crystal's pitch over the whole bore for other scanners.
std::optional<Grid> usual_grid(const Geometry& geometry);

/// To a micrometre, so that rounding in a table does not cost the image its axial mirror.
double axial_middle(const CrystalTable& table);

/// The voxels that it takes to cover a length.
Index voxels_across(double extent, double voxel);

}  // namespace recko::pet
