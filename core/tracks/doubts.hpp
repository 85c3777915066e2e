#pragma once

#include "core/tracks/finder.hpp"

namespace recko::tracks {

/// Why the finder's tracks cannot be trusted in such an event, with advice; empty if they can.
std::string doubt_about(const Event& event, Place place, const FinderOptions& options);

}  // namespace recko::tracks
