#pragma once

// Gates divide the time of a scan by where the subject is in a cycle, such as a breath. The cuts
// here have a gate for their frame.

#include "core/pet/data/cuts.hpp"

namespace recko::pet {

/// Even parts of the time from each trigger to the next. A cycle that is over half as long again as
/// the median, or under half as long, is in no gate: a trigger was missed, or came too soon.
Cuts gates_by_phase(std::span<const double> triggers_s, Index count);

/// The times of the top of each swing of a signal.
std::vector<double> peaks_of(const Signal& signal);

/// Ranges of a signal, from the lowest up, that each hold as much of the frames' time. It runs
/// straight from sample to sample, except across a gap.
Cuts gates_by_amplitude(const Signal& signal, Index count, std::span<const Frame> frames);

/// For a signal whose values name the gates, and hold until the next. Negative ones name none.
Cuts gates_by_label(const Signal& signal);

/// Each gate of each frame, as the frame [frame][gate].
Cuts within_frames(const Cuts& gates, std::span<const Frame> frames);

}  // namespace recko::pet
