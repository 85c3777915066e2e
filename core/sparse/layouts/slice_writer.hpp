#pragma once

#include "core/sparse/layouts/segments.hpp"
#include "core/sparse/layouts/slice.hpp"
#include "core/sparse/layouts/staging.hpp"

namespace recko {

/// A matrix or its transpose in slices, while it is being built.
struct SliceSet {
  std::vector<Array<std::byte>> data;  ///< On the device.
  std::vector<Slice> slices;
  LargeVector<std::uint32_t> slot_outputs;

  /// A slice keeps to one portion, which has this many outputs.
  Index outputs_in_portion = Index{1} << 32;
  bool gives_whole_warps = false;  ///< To every segment, however short.

  /// Packs segments into slices, and sends them to the device.
  void append(const Coding& coding, const Segments& segments, Staging& staging, PhaseTimes& times);

  Index portion_of(std::uint32_t output) const {
    return (output & untwisted_mask) / outputs_in_portion;
  }
};

}  // namespace recko
