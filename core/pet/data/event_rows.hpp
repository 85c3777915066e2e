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
  Index frame_of_prompt(Index event) const {
    return events_.is_delayed(event) ? -1 : frame_of(event);
  }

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

/// The prompts of each frame.
std::vector<Index> count_prompts(const Events& events, const FrameCutter& frames);

/// The same dealing for a chunk of single events, in their order and with only `events` filled in.
/// `before` has the prompts of each frame in earlier chunks.
EventRows deal_out_chunk(const Events& events, const FrameCutter& frames, int subsets,
                         std::span<const Index> before);

/// How many of the first `prompts` of a frame go to a subset.
inline Index dealt_to(Index subset, Index subsets, Index prompts) {
  return (prompts + subsets - 1 - subset) / subsets;
}

/// Turns the clusters of crystals in `events` into further crystals of the table, at their mean.
void add_cluster_crystals(Events& events, CrystalTable& table);

}  // namespace recko::pet
