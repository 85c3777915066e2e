#pragma once

#include "core/pet/data/events.hpp"

namespace recko::pet {

struct Cut : Frame {
  Index frame;
};

/// The stretches of time that make up some frames. They are in order, and do not overlap.
struct Cuts {
  std::vector<Cut> spans;  ///< With none, all events are in one frame.
  Index frames = 1;

  static Cuts of(std::span<const Frame> frames);

  /// -1 if it is in none.
  Index frame_at(double time_s) const;
};

/// Tells which frame an event is in. What it is given must outlive it.
class FrameCutter {
 public:
  FrameCutter(const Events& events, const Cuts& cuts) : events_(events), cuts_(cuts) {}

  Index frames() const { return cuts_.frames; }

  Index frame_of(Index event) const {
    return cuts_.spans.empty() ? 0 : cuts_.frame_at(events_.time_s[event]);
  }
  Index frame_of_prompt(Index event) const {
    return events_.is_delayed(event) ? -1 : frame_of(event);
  }

 private:
  const Events& events_;
  const Cuts& cuts_;
};

}  // namespace recko::pet
