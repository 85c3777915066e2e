#include "core/pet/data/event_rows.hpp"

#include <numeric>
#include <utility>

#include "core/base/error.hpp"
#include "core/base/hash.hpp"
#include "core/base/large_vector.hpp"
#include "core/base/vectors.hpp"
#include "core/device/runtime.hpp"

namespace recko::pet {
namespace {

struct Item {
  std::uint64_t nearness;
  Index pair;
  float tof_mm;
  std::uint32_t event;

  auto operator<=>(const Item&) const = default;
};

/// Each group is first cut by the top bits of the nearness, so that threads can sort the pieces.
constexpr Index piece_bits = 6;

std::vector<std::int32_t> deal_out(const Events& events, const FrameCutter& frames, int subsets) {
  std::vector<std::int32_t> groups(events.size(), -1);
  std::vector<std::uint64_t> dealt(frames.frames());
  const std::uint64_t count = subsets;
  for (Index event = 0; event < events.size(); ++event) {
    const Index frame = frames.frame_of_prompt(event);
    if (frame < 0) continue;
    // A histogram is in the order of its crystals, whose period must not meet that of the subsets.
    const std::uint64_t turn = dealt[frame]++;
    const std::uint64_t start = events.counts.empty() ? 0 : scramble(turn / count) % count;
    groups[event] =
        static_cast<std::int32_t>(frame * subsets + static_cast<Index>((turn + start) % count));
  }
  return groups;
}

bool are_alike(const Events& events, const Item& a, const Item& b) {
  const auto same = [&](const std::vector<float>& values) {
    return values.empty() || values[a.event] == values[b.event];
  };
  return events.kind == Events::Kind::list && a.pair == b.pair && a.tof_mm == b.tof_mm &&
         same(events.factors) && same(events.randoms_per_s) && same(events.scatter_per_s);
}

/// Calls visit(thread, event, frame) for each prompt. A thread has the same events every time.
template <class Visit>
void for_each_prompt(const Events& events, const FrameCutter& frames, const Visit& visit) {
  for_each_thread("pet::events::prompts", [&](int thread) {
    for (auto [event, end] = share_of(thread, events.size()); event < end; ++event) {
      if (const Index frame = frames.frame_of_prompt(event); frame >= 0)
        visit(thread, event, frame);
    }
  });
}

/// [thread][frame], with room between the threads.
std::vector<std::vector<Index>> prompts_of_threads(const Events& events,
                                                   const FrameCutter& frames) {
  std::vector counts(host_threads(), std::vector<Index>(frames.frames() + 16));
  for_each_prompt(events, frames, [&](int thread, Index, Index frame) { ++counts[thread][frame]; });
  return counts;
}

}  // namespace

EventRows make_event_rows(const Events& events, const PairLines& lines, const FrameCutter& frames,
                          int subsets, const PoseTable* poses) {
  const Profiled region("pet::events::rows");
  narrow<std::uint32_t>(events.size(), "the number of events");
  const Index groups =
      narrow<std::int32_t>(frames.frames() * subsets << piece_bits, "frames times subsets") >>
      piece_bits;
  std::vector<std::int32_t> piece_of = deal_out(events, frames, subsets);
  const auto nearness = [&](Index event) {
    return lines.nearness(events.first[event], events.second[event]);
  };
  std::vector<Index> starts((groups << piece_bits) + 1);
  for (Index event = 0; event < events.size(); ++event) {
    if (piece_of[event] < 0) continue;
    // A nearness has 60 bits: 10 for each axis of each end.
    piece_of[event] = piece_of[event] << piece_bits |
                      static_cast<std::int32_t>(nearness(event) >> (60 - piece_bits));
    ++starts[piece_of[event] + 1];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  LargeVector<Item> items(starts.back());
  std::vector<Index> next = starts;
  for (Index event = 0; event < events.size(); ++event) {
    if (piece_of[event] < 0) continue;
    const Index a = events.first[event];
    const Index b = events.second[event];
    const double tof =
        events.tof_ps.empty() ? 0 : (a < b ? mm_per_ps : -mm_per_ps) * events.tof_ps[event];
    items[next[piece_of[event]]++] = {nearness(event), lines.row(a, b), static_cast<float>(tof),
                                      static_cast<std::uint32_t>(event)};
  }
  const auto pose_of = [&](const Item& item) {
    return static_cast<std::uint32_t>(poses != nullptr ? poses->at(events.time_s[item.event]) : 0);
  };
  for_each_task("pet::events::sort", std::ssize(starts) - 1, [&](Index piece) {
    std::sort(items.begin() + starts[piece], items.begin() + starts[piece + 1]);
  });

  EventRows rows{{subsets, {0}}, {}, {}, {}, {}};
  for (Index group = 0; group < groups; ++group) {
    const Index end = starts[(group + 1) << piece_bits];
    for (Index i = starts[group << piece_bits]; i < end;) {
      const Item& item = items[i];
      double counts = events.count(item.event);
      for (++i; i < end && are_alike(events, item, items[i]) && pose_of(item) == pose_of(items[i]);
           ++i)
        counts += events.count(items[i].event);
      rows.pairs.push_back(item.pair);
      rows.counts.push_back(static_cast<float>(counts));
      rows.events.push_back(item.event);
      if (poses != nullptr) rows.poses.push_back(pose_of(item));
      if (!events.tof_ps.empty()) rows.tof_mm.push_back(item.tof_mm);
    }
    rows.groups.starts.push_back(std::ssize(rows.pairs));
  }
  return rows;
}

std::vector<Index> count_prompts(const Events& events, const FrameCutter& frames) {
  std::vector<Index> sums(frames.frames());
  for (const auto& counts : prompts_of_threads(events, frames))
    std::ranges::transform(sums, counts, sums.begin(), std::plus());
  return sums;
}

EventRows deal_out_chunk(const Events& events, const FrameCutter& frames, int subsets,
                         std::span<const Index> before) {
  auto turns = prompts_of_threads(events, frames);
  EventRows rows{{subsets, {0}}, {}, {}, {}, {}};
  std::vector<Index> origins;  // [group]: where the frame's first round would be.
  for (Index frame = 0; frame < frames.frames(); ++frame) {
    Index end = before[frame];
    for (auto& own : turns) end += std::exchange(own[frame], end);
    for (Index subset = 0; subset < subsets; ++subset) {
      origins.push_back(rows.groups.starts.back() - dealt_to(subset, subsets, before[frame]));
      rows.groups.starts.push_back(origins.back() + dealt_to(subset, subsets, end));
    }
  }
  rows.events.resize(rows.groups.starts.back());
  for_each_prompt(events, frames, [&](int thread, Index event, Index frame) {
    const Index turn = turns[thread][frame]++;
    rows.events[origins[frame * subsets + turn % subsets] + turn / subsets] =
        static_cast<std::uint32_t>(event);
  });
  return rows;
}

}  // namespace recko::pet
