#include "core/sparse/layouts/slice_writer.hpp"

#include <algorithm>
#include <numeric>

#include "core/base/error.hpp"

namespace recko {
namespace {

/// Where slices begin in the sorted segments and in their data; both have an end mark.
struct SlicePlan {
  std::vector<Slice> slices;
  LargeVector<std::uint32_t> order;
  std::vector<Index> first_segment{0};
  std::vector<Index> first_byte{0};
};

/// The fewest units that finish a segment in a few bursts, and those bursts, as one sortable
/// number.
std::uint32_t size_class(int block, Index blocks, Index wanted_bursts) {
  const auto bursts = [&](unsigned log2) {
    return divide_up(blocks, Index{steps_in_burst(block)} << log2);
  };
  unsigned log2 = 0;
  while ((1 << log2) < units_in_warp(block) && bursts(log2) > wanted_bursts) ++log2;
  return log2 << 5U | static_cast<std::uint32_t>(bursts(log2));
}

/// Orders segments by portion and tile, then by size class. Within those they stay in their own
/// order.
LargeVector<std::uint32_t> sorted(const LargeVector<std::uint64_t>& keys) {
  constexpr unsigned digit_bits = 12;
  constexpr std::uint64_t digit = (1U << digit_bits) - 1;
  std::uint64_t differing = 0;
  for (const std::uint64_t key : keys) differing |= key ^ keys[0];
  LargeVector<std::uint32_t> order(keys.size());
  LargeVector<std::uint32_t> next(keys.size());
  std::iota(order.begin(), order.end(), 0);
  while (differing != 0) {
    const int shift = std::countr_zero(differing);
    differing &= ~(digit << shift);
    std::vector<std::uint32_t> place(digit + 2);
    for (const std::uint64_t key : keys) ++place[((key >> shift) & digit) + 1];
    std::partial_sum(place.begin(), place.end(), place.begin());
    for (const std::uint32_t i : order) next[place[(keys[i] >> shift) & digit]++] = i;
    order.swap(next);
  }
  return order;
}

SlicePlan plan_slices(const Coding& coding, const Segments& segments, const SliceSet& set) {
  // Long slices waste least, but a small piece needs short ones to keep every warp busy.
  Index all_blocks = 0;
  for (const Segment& segment : segments) all_blocks += segment.blocks;
  const Index wanted_bursts = set.gives_whole_warps  ? 0
                              : all_blocks < 3000000 ? 4
                                                     : 8;  // A tuning choice.
  LargeVector<std::uint64_t> keys(segments.size());
  for_each_range("sparse::slices::classify", std::ssize(segments), [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      keys[i] = static_cast<std::uint64_t>(set.portion_of(segments[i].output)) << 40U |
                std::uint64_t{segments[i].base} << 8U |
                size_class(coding.block, segments[i].blocks, wanted_bursts);
    }
  });
  SlicePlan plan;
  plan.order = sorted(keys);
  for (Index at = 0; at < std::ssize(segments);) {
    const std::uint64_t key = keys[plan.order[at]];
    Slice slice{};
    slice.base = static_cast<std::uint32_t>(key >> 8U);
    slice.bursts = key & 31U;
    slice.log2_units = (key >> 5U) & 7U;
    Index blocks = 0;
    Index entries = 0;
    while (slice.segments < units_in_warp(coding.block) >> slice.log2_units &&
           at < std::ssize(segments) && keys[plan.order[at]] == key) {
      if (coding.block == 8) {
        blocks += segments[plan.order[at]].blocks;
        entries += segments[plan.order[at]].entries;
      }
      ++at;
      ++slice.segments;
    }
    slice.packed = coding.block == 8 && !stores_whole_blocks(coding, blocks, entries);
    if (!slice.packed) entries = Index{slice.bursts} * warp_threads * steps_in_burst(coding.block);
    const Index bytes =
        round_up(slice.header_bytes(coding.block) + entries * bytes_of(coding.values), 32);
    slice.lines = static_cast<std::uint16_t>(divide_up(bytes, 128));
    plan.slices.push_back(slice);
    plan.first_segment.push_back(at);
    plan.first_byte.push_back(plan.first_byte.back() + bytes);
  }
  return plan;
}

/// Consecutive blocks go to neighbouring units, so that a warp's gathers fall close together.
template <class Value>
void write_packed(const Slice& slice, std::span<Segment> segments, std::span<std::byte> out) {
  auto* headers = reinterpret_cast<std::uint32_t*>(out.data());
  std::byte* values = out.data() + slice.header_bytes(8);
  const std::byte* last_wide = out.data() + out.size() - 8 * sizeof(Value);
  for (int burst = 0; burst < slice.bursts; ++burst, headers += 32) {
    unsigned offset = 0;
    for (unsigned at = 0; at < 32; ++at) {
      const unsigned unit = at % 4;
      Segment& segment = segments[unit >> slice.log2_units];
      std::uint32_t header = offset << 8U;
      if (segment.blocks > 0) {
        const std::uint32_t coded = *segment.headers++;
        const unsigned entries = std::popcount(coded & 0xffU);
        header |= ((coded >> 8U) - segment.origin) << 16U | (coded & 0xffU);
        if (values <= last_wide) {
          std::memcpy(values, segment.values, 8 * sizeof(Value));
        } else {
          std::memcpy(values, segment.values, entries * sizeof(Value));
        }
        values += entries * sizeof(Value);
        segment.values += entries * sizeof(Value);
        --segment.blocks;
        offset += entries;
      }
      headers[unit * 8 + at / 4] = header;
    }
  }
}

template <int Block, class Value>
void write_whole(const Slice& slice, std::span<Segment> segments, std::span<std::byte> out) {
  constexpr unsigned steps = steps_in_burst(Block);
  std::ranges::fill(out, std::byte{0});
  auto* indices = reinterpret_cast<std::uint16_t*>(out.data());
  auto* values = reinterpret_cast<Value*>(out.data() + slice.header_bytes(Block));
  const unsigned units = 1U << slice.log2_units;
  for (unsigned k = 0; k < slice.segments; ++k) {
    const Segment& segment = segments[k];
    const auto* from = reinterpret_cast<const Value*>(segment.values);
    for (unsigned i = 0; i < segment.blocks; ++i) {
      const unsigned step = i >> slice.log2_units;
      const std::size_t unit = step / steps * units_in_warp(Block) + k * units + (i & (units - 1));
      const std::uint32_t header = segment.headers[i];
      indices[unit * steps + step % steps] =
          static_cast<std::uint16_t>((Block == 8 ? header >> 8U : header) - segment.origin);
      for (unsigned cell = 0; cell < Block; ++cell) {
        if (Block == 1 || ((header >> cell) & 1U) != 0)
          values[(unit * Block + cell) * steps + step % steps] = *from++;
      }
    }
  }
}

}  // namespace

void SliceSet::append(const Coding& coding, const Segments& segments, Staging& staging,
                      PhaseTimes& times) {
  const Stopwatch watch;
  const SlicePlan plan = plan_slices(coding, segments, *this);
  const std::size_t first_slot = slot_outputs.size();
  if (first_slot + segments.size() > untwisted_mask) {
    fail(Status::data,
         "one subset of this matrix is too large for one GPU; use more subsets or ranks");
  }
  for (const std::uint32_t i : plan.order) slot_outputs.push_back(segments[i].output);
  times[Phase::build] += watch.seconds();
  const bool exact = coding.values == ValueWidth::exact;
  const auto packed = exact ? write_packed<float> : write_packed<Short>;
  const auto whole = coding.block == 8 ? write_whole<8, Short>
                     : exact           ? write_whole<1, float>
                                       : write_whole<1, Short>;
  data.push_back(staging.send(plan.first_byte, times, [&](Index i, std::span<std::byte> out) {
    const Slice& slice = plan.slices[i];
    thread_local std::array<Segment, warp_threads> own;
    std::fill_n(own.begin(), 4, Segment{});
    for (int k = 0; k < slice.segments; ++k)
      own[k] = segments[plan.order[plan.first_segment[i] + k]];
    (slice.packed ? packed : whole)(slice, own, out);
  }));
  for (Index i = 0; i < std::ssize(plan.slices); ++i) {
    Slice& slice = slices.emplace_back(plan.slices[i]);
    slice.data = data.back().data() + plan.first_byte[i];
    slice.slot = static_cast<std::uint32_t>(first_slot + plan.first_segment[i]);
  }
}

}  // namespace recko
