#pragma once

// The built-in scanners, and the crystals of any geometry.

#include "core/pet/scanner/geometry.hpp"

namespace recko::pet {

/// MADPET-II: 18 modules of 4 x 8 crystals in two layers, and the grid that was used with it.
Scanner madpet2();
Grid madpet2_grid();

/// The Siemens mMR's 64 rings of 504 crystals. Every ninth stands for a gap, and has no efficiency.
CrystalTable mmr();

/// The usual distance between neighbours, across the crystals and up them, to 0.01 mm.
std::array<double, 2> pitches(const std::vector<Crystal>& crystals);

/// With an axis, a width and a height for every crystal. It is empty for an unknown geometry.
/// Module 0 or crystal 0 is at the top (x = 0, y < 0), numbers grow from there towards +x, and
/// ring 0 has the lowest z.
CrystalTable crystals_of(const Geometry& geometry);

}  // namespace recko::pet
