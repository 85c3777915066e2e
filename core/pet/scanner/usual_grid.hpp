#pragma once

#include <optional>

#include "core/pet/scanner/geometry.hpp"
#include "core/pet/scanner/pair_lines.hpp"

namespace recko::pet {

/// STIR's usual grid for a sinogram. Other scanners get voxels of half the distance between their
/// crystals, over the bore of a ring, or else over the box that holds the crystals' faces.
std::optional<Grid> usual_grid(const Geometry& geometry);

/// The same, whatever the limit on the angle between two crystals.
std::optional<Grid> whole_grid(Geometry geometry);

/// The radius of that bore, or of all that box holds.
double usual_field_mm(const Lines& lines);

/// From the axis, within the limit on the angle between two crystals.
double furthest_line_mm(const PairLines& lines);

/// To a micrometre, so that rounding in a table does not cost the image its axial mirror.
double axial_middle(const CrystalTable& table);

/// The voxels that it takes to cover a length.
Index voxels_across(double extent, double voxel);

}  // namespace recko::pet
