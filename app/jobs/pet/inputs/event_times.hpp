#pragma once

#include "app/run/job.hpp"
#include "core/pet/data/events.hpp"

namespace recko::pet {

/// The frames of a list of events, from the deck and the file. It warns where those disagree with
/// each other or with the events' own times.
struct EventTimes {
  std::vector<Frame> cuts;    ///< None if all events are in one frame.
  std::vector<Frame> frames;  ///< The part of each during which the scanner ran.
};
EventTimes times_of(const Context& context, const Events& events, const std::string& name);

}  // namespace recko::pet
