#pragma once

// Events as a text or CSV table, with a heading and a row for each.

#include "core/pet/data/events.hpp"
#include "io/files/file.hpp"

namespace recko::io {

/// Whether its heading names two crystals.
bool is_event_table(const Path& path);

pet::Events read_event_table(const Path& path);

}  // namespace recko::io
