#pragma once

#include <array>
#include <vector>

#include "core/base/timing.hpp"
#include "core/sparse/layouts/segments.hpp"
#include "core/sparse/layouts/slice.hpp"

namespace recko {

/// A matrix or its transpose in slices, while it is being built.
struct SliceSet {
  std::vector<Array<std::byte>> data;  ///< On the device.
  std::vector<Slice> slices;
  LargeVector<std::uint32_t> slot_outputs;
};

/// Packs segments into slices and sends them to the device. The host's threads fill one pinned
/// buffer while the other is being copied.
class SliceWriter {
 public:
  explicit SliceWriter(const Coding& coding) : coding_(coding) {}

  void append(const Segments& segments, SliceSet& set, PhaseTimes& times);

 private:
  Coding coding_;
  std::array<Array<std::byte>, 2> buffers_;
  int turn_ = 0;
};

}  // namespace recko
