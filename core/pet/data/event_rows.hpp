#pragma once

#include "core/pet/data/cuts.hpp"
#include "core/pet/data/measurement.hpp"
#include "core/pet/scanner/pair_lines.hpp"
#include "core/pet/scanner/pose.hpp"

namespace recko::pet {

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

}  // namespace recko::pet
