#pragma once

#include "core/pet/data/events.hpp"
#include "core/pet/data/measurement.hpp"
#include "core/pet/scanner/pair_lines.hpp"

namespace recko::pet {

/// Tells which frame an event is in. Frames are in order, and do not overlap. With none, all events
/// are in one.
class FrameCutter {
 public:
  FrameCutter(const Events& events, std::span<const Frame> frames)
      : events_(events), frames_(frames) {}

  Index frames() const { return std::max<Index>(1, std::ssize(frames_)); }

  /// -1 if it is in none.
  Index frame_of(Index event) const;

 private:
  const Events& events_;
  std::span<const Frame> frames_;
};

/// The prompts as rows, on which EM is list-mode EM (Parra and Barrett, IEEE Trans. Med. Imaging
/// 17, 228, 1998). Within a group, like events are one row, and neighbours lie close together.
struct EventRows {
  RowGroups groups;
  std::vector<Index> pairs;  ///< The row of the scanner.
  std::vector<float> tof_mm;
  std::vector<float> counts;
  std::vector<std::uint32_t> events;  ///< One of the events that make the row.
};

/// The prompts of a frame are dealt out to its subsets in turn.
EventRows make_event_rows(const Events& events, const PairLines& lines, const FrameCutter& frames,
                          int subsets);

/// Turns the clusters of crystals in `events` into further crystals of the table, at their mean.
void add_cluster_crystals(Events& events, CrystalTable& table);

}  // namespace recko::pet
