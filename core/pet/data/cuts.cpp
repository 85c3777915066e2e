#include "core/pet/data/cuts.hpp"

namespace recko::pet {

Cuts Cuts::of(std::span<const Frame> frames) {
  Cuts cuts{{}, std::max<Index>(1, std::ssize(frames))};
  for (const Frame& frame : frames) cuts.spans.push_back({frame, std::ssize(cuts.spans)});
  return cuts;
}

Index Cuts::frame_at(double time_s) const {
  const double time = time_s + 1e-9;  // A time of 0.3 is not before 0.1 + 0.2.
  const auto later = std::ranges::upper_bound(spans, time, {}, &Frame::start_s);
  return later != spans.begin() && time < later[-1].end_s() ? later[-1].frame : -1;
}

}  // namespace recko::pet
