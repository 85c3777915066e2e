#pragma once

#include <string>

#include "core/pet/scanner/geometry.hpp"

namespace recko {

/// One line on a scanner or a sinogram.
std::string describe(const pet::Geometry& geometry);

}  // namespace recko
