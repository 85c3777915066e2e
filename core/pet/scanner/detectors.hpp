#pragma once

// What a list of crystals' centres implies about the detectors that they make.

#include "core/pet/scanner/geometry.hpp"

namespace recko::pet {

/// As crystals_of(), but a crystal without a direction faces the normal of the surface that it
/// makes with its neighbours. Layers without a depth are taken to touch.
CrystalTable detectors_of(const Geometry& geometry);

/// Moves the ends of lines to the mean depth at which a crystal stops photons that meet it head
/// on, unless the table already places them.
CrystalTable ending_at_mean_depth(CrystalTable table);

}  // namespace recko::pet
