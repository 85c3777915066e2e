#pragma once

#include <functional>
#include <limits>

#include "core/pet/data/events.hpp"

namespace recko::io {

/// A selection's place plus 1 has the bit 1 for true events, 2 for scattered and 4 for random ones.
inline constexpr std::array event_selections{
    "true", "scattered", "true+scattered", "random", "true+random", "scattered+random", "all"};
inline constexpr unsigned scattered_events = 2;
inline constexpr unsigned all_event_kinds = 7;

/// Lets a reader hand on its events as it goes, so that a file of any size takes little memory.
/// What the reader returns has the last chunk, and what the file says of the scan. By default all
/// events are in that.
struct EventChunks {
  Index size = std::numeric_limits<Index>::max();

  /// Chunks are numbered from 0. A reader need not even read one that is not wanted.
  std::function<bool(Index number)> wants{};
  /// It may leave other values in the chunk's lists.
  std::function<void(pet::Events& chunk, Index number, Index first_event)> take{};

  /// The kinds of simulated events that are wanted, as bits.
  unsigned kinds = all_event_kinds;

  Index number = 0;  ///< Of the chunk that is being read, and its first event.
  Index first_event = 0;

  /// The most events of `all` that a reader holds at a time.
  Index held(Index all) const { return std::min(all, size); }

  void skip(Index events) {
    ++number;
    first_event += events;
  }

  /// Before another event is added: hands on and clears the lists, if they are full.
  void make_room(pet::Events& events) {
    if (events.size() < size) return;
    const Index count = events.size();
    if (wants(number)) take(events, number, first_event);
    skip(count);
    pet::Events::for_each_list(events, [](auto& list) { list.clear(); });
  }
};

}  // namespace recko::io
