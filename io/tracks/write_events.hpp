#pragma once

#include "io/tracks/event_files.hpp"

namespace recko::io {

/// Writes all events in the form that open_hit_hdf5() reads. A malformed one is an error.
void write_hit_hdf5(Outputs& outputs, const Path& path, EventFiles& events);

}  // namespace recko::io
