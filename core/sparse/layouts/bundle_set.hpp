#pragma once

#include "core/sparse/layouts/bundle.hpp"
#include "core/sparse/layouts/slot_table.hpp"
#include "core/sparse/layouts/staging.hpp"

namespace recko {

/// Those rows of a subset that are held in bundles (see bundle.hpp).
class BundleSet {
 public:
  /// Whether rows of this shape, and with about this many bytes, may be worth it.
  static bool suits(const LayoutShape& shape, double row_bytes);

  /// Takes the rows of a piece that overlap enough with others, and removes their parts from it.
  /// They must have ends. Its first is `first_row` of the subset.
  void take_from(std::vector<CodedRows>& piece, Index first_row, Index image_blocks,
                 Staging& staging, PhaseTimes& times);
  void finish(Index image_blocks);

  bool empty() const { return runs_.empty(); }
  Index most_slots() const;
  Index bytes() const;
  Index bytes_moved() const;

  /// The back product, if `work` asks for one, is added to `result`.
  void multiply(const BundleWork& work, std::span<float> result) const;

 private:
  /// As many bundles as share the room for their slots.
  struct Run {
    std::vector<Bundle> listed;  // These three are for the building.
    std::vector<BundledRow> listed_rows;
    LargeVector<std::uint32_t> listed_blocks;
    Array<Bundle> bundles;
    Array<BundledRow> rows;
    Array<std::uint32_t> blocks;
    SlotTable slots;
  };

  std::vector<Array<std::byte>> data_;
  std::vector<Run> runs_;
};

}  // namespace recko
