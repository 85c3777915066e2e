#pragma once

#include "core/pet/data/scan_notes.hpp"
#include "io/files/file.hpp"

namespace recko::io {

struct GatingSignal {
  pet::Signal signal;
  bool names_gates = false;  ///< Whether its column is `gate`, and not `signal`.
};

/// A table of `time`, and `signal` or `gate`. Both give their rows in order of time.
GatingSignal read_signal(const Path& path);

/// A table of times.
std::vector<double> read_triggers(const Path& path);

/// By their headings.
bool is_signal_table(const Path& path);
bool is_trigger_table(const Path& path);

}  // namespace recko::io
