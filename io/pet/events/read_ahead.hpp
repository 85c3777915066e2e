#pragma once

#include "io/pet/common/event_chunks.hpp"

namespace recko::io {

/// Calls read() on another thread, so that it decodes a chunk while this one takes the last.
pet::Events read_ahead(EventChunks& chunks, const std::function<pet::Events(EventChunks&)>& read);

}  // namespace recko::io
