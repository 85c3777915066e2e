#pragma once

// Products on a GPU leave partial sums in slots, which are then added up in a fixed order.

#include "core/base/large_vector.hpp"
#include "core/sparse/rows/projector.hpp"

namespace recko {

/// A number in the low 29 bits, and a twist above it.
inline constexpr unsigned twist_shift = 29;
inline constexpr std::uint32_t untwisted_mask = (1U << twist_shift) - 1;

/// The slots that add up to each output: slots[first[i]] to slots[first[i + 1] - 1], with twists.
struct SlotLists {
  std::span<const std::uint32_t> first;
  std::span<const std::uint32_t> slots;
};

/// Holds those on the device.
class SlotTable {
 public:
  SlotTable() = default;

  /// From the output of each slot, with its twist.
  SlotTable(std::span<const std::uint32_t> slot_outputs, Index outputs);

  SlotLists lists(Index first_output = 0) const {
    return {first_.span().subspan(first_output), slots_.span()};
  }
  Index slots() const { return slots_.size(); }
  Index bytes() const { return first_.bytes() + slots_.bytes(); }

 private:
  Array<std::uint32_t> first_;
  Array<std::uint32_t> slots_;
};

/// Adds up the partial sums, of `width` floats each, that belong to each output.
void sum_slots(const SlotLists& lists, int width, const float* partial, std::span<float> outputs);

/// The same for a width of 8, no twists, and lists of hundreds. It adds to the outputs.
void add_long_lists(const SlotLists& lists, const float* partial, std::span<float> outputs);

/// The parts of each row: from first[row] to first[row + 1], each a row with a twist.
struct RowParts {
  const std::uint32_t* first;
  const std::uint32_t* rows;
};

/// Gives each part of a row the row's weights, twisted as the part is.
void spread_weights(const RowParts& parts, int lanes, std::span<const float> weights,
                    float* part_weights);

/// sum_slots(), the rows' ratios and spread_weights() in one kernel.
void sum_to_part_weights(const SlotLists& lists, const float* partial, const RowRatios& ratios,
                         const RowParts& parts, int lanes, float* part_weights);

}  // namespace recko
