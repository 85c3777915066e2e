#pragma once

#include "core/pet/scanner/scanners.hpp"
#include "io/pet/formats.hpp"

namespace recko {

/// The scanner that a file of events gives or names; unknown if it does neither.
inline pet::Geometry geometry_of_events(const io::Location& location) {
  return io::is_from_mmr(location) ? pet::mmr() : io::read_geometry(location);
}

}  // namespace recko
