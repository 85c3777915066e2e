#pragma once

#include "core/pet/data/events.hpp"
#include "core/pet/data/measurement.hpp"
#include "core/pet/scanner/pair_lines.hpp"
#include "core/pet/scanner/pose.hpp"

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

/// The prompts as rows, on which EM is list-mode EM (Parra and Barrett, IEEE Trans. Med. Imaging
/// 17, 228, 1998). Within a group, like events are one row, and neighbours lie close together.
struct EventRows {
  RowGroups groups;
  std::vector<Index> pairs;  ///< The row of the scanner.
  std::vector<float> tof_mm;
  std::vector<float> counts;
  std::vector<std::uint32_t> events;   ///< One of the events that make the row.
  std::vector<std::uint32_t> poses{};  ///< Empty for a subject at rest.
};

/// The prompts of a frame are dealt out to its subsets in turn.
EventRows make_event_rows(const Events& events, const PairLines& lines, const FrameCutter& frames,
                          int subsets, const PoseTable* poses = nullptr);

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
