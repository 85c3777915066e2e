#include "core/sparse/layouts/slot_table.hpp"

#include <bit>
#include <numeric>

#include "core/device/warp.hpp"

namespace recko {
namespace {

struct SlotSum {
  const std::uint32_t* first;
  const std::uint32_t* slots;
  const float* partial;
  int shift;

  SlotSum(const SlotLists& lists, int width, const float* sums)
      : first(lists.first.data()),
        slots(lists.slots.data()),
        partial(sums),
        shift(std::countr_zero(static_cast<unsigned>(width))) {}

  /// Of every `step`th slot of an element's list. Four loads are in flight at a time.
  KOKKOS_INLINE_FUNCTION float operator()(Index i, unsigned start = 0, unsigned step = 1) const {
    const auto element = static_cast<unsigned>(i & ((Index{1} << shift) - 1));
    const std::uint32_t end = first[(i >> shift) + 1];
    double sum = 0;
    for (std::uint32_t at = first[i >> shift] + start; at < end; at += 4 * step) {
      Packet<float, 4> terms{};
      for (unsigned k = 0; k < 4; ++k) {
        if (at + k * step >= end) continue;
        const std::uint32_t slot = slots[at + k * step];
        terms.at[k] =
            partial[(Index{slot & untwisted_mask} << shift) + (element ^ (slot >> twist_shift))];
      }
      for (const float term : terms.at) sum += term;
    }
    return static_cast<float>(sum);
  }
};

/// A warp takes an output, and its four units share the list.
struct LongLists {
  static constexpr int start = 8;

  SlotSum sum;
  float* outputs;

  KOKKOS_INLINE_FUNCTION static Index task(Index warp) { return warp; }
  KOKKOS_INLINE_FUNCTION static int stop(Index /*output*/) { return 32; }
  KOKKOS_INLINE_FUNCTION Packet<float, 1> compute(Index output, int thread) const {
    return {{sum(8 * output + thread % 8, thread / 8, 4)}};
  }
  KOKKOS_INLINE_FUNCTION void store(Index output, int thread, const Packet<float, 1>& all) const {
    if (thread < 8) outputs[8 * output + thread] += all.at[0];
  }
};

KOKKOS_INLINE_FUNCTION void give_to_parts(const RowParts& parts, int shift, Index i, float weight,
                                          float* part_weights) {
  const auto lane = static_cast<unsigned>(i & ((Index{1} << shift) - 1));
  for (Index part = parts.first[i >> shift]; part < parts.first[(i >> shift) + 1]; ++part)
    part_weights[(part << shift) + (lane ^ (parts.rows[part] >> twist_shift))] = weight;
}

}  // namespace

SlotTable::SlotTable(std::span<const std::uint32_t> slot_outputs, Index outputs) {
  std::vector<std::uint32_t> starts(outputs + 2);
  for (const std::uint32_t output : slot_outputs) ++starts[(output & untwisted_mask) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  LargeVector<std::uint32_t> lists(slot_outputs.size());
  for (std::uint32_t slot = 0; slot < lists.size(); ++slot) {
    const std::uint32_t output = slot_outputs[slot];
    lists[starts[(output & untwisted_mask) + 1]++] = slot | (output & ~untwisted_mask);
  }
  starts.pop_back();
  first_ = {Memory::device, "sparse::slots::first", starts};
  slots_ = {Memory::device, "sparse::slots::lists", lists};
}

void sum_slots(const SlotLists& lists, int width, const float* partial, std::span<float> outputs) {
  const SlotSum sum(lists, width, partial);
  const auto out = view(outputs);
  parallel_for(
      Place::device, "sparse::slots::sum", std::ssize(outputs),
      KOKKOS_LAMBDA(Index i) { out(i) = sum(i); });
}

void add_long_lists(const SlotLists& lists, const float* partial, std::span<float> outputs) {
  for_each_warp<12>("sparse::slots::add_long_lists", std::ssize(outputs) / 8,
                    LongLists{{lists, 8, partial}, outputs.data()});
}

void spread_weights(const RowParts& parts, int lanes, std::span<const float> weights,
                    float* part_weights) {
  const auto in = view(weights);
  const int shift = std::countr_zero(static_cast<unsigned>(lanes));
  parallel_for(
      Place::device, "sparse::slots::spread_weights", std::ssize(weights),
      KOKKOS_LAMBDA(Index i) { give_to_parts(parts, shift, i, in(i), part_weights); });
}

void sum_to_part_weights(const SlotLists& lists, const float* partial, const RowRatios& ratios,
                         const RowParts& parts, int lanes, float* part_weights) {
  const SlotSum sum(lists, lanes, partial);
  parallel_for(
      Place::device, "sparse::slots::ratios", (std::ssize(lists.first) - 1) * lanes,
      KOKKOS_LAMBDA(Index i) {
        give_to_parts(parts, sum.shift, i, ratios.weight(i, sum(i)), part_weights);
      });
}

}  // namespace recko
