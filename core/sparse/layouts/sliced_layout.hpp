#pragma once

#include <optional>

#include "core/sparse/layouts/slice_writer.hpp"
#include "core/sparse/rows/projector.hpp"

namespace recko {

/// The GPU's layout (see slice.hpp). With a stored transpose both products are gathers, and repeat
/// bit for bit. Without one it takes half the memory, and the back product adds atomically.
class SlicedLayout final : public Layout {
 public:
  SlicedLayout(const LayoutShape& shape, bool with_transpose);

  /// The limits keep the host's share of the building under 1 GB, and a part's number in 16 bits.
  static PieceLimit piece_limit_for(int mirrors) { return {2.5e8, 65536 / mirrors}; }

  Place place() const override { return Place::device; }
  PieceLimit piece_limit() const override { return piece_limit_for(shape_.mirrors); }
  void add_piece(int subset, std::vector<CodedRows> piece, PhaseTimes& times) override;
  void finish(PhaseTimes& times) override;

  void forward(int subset, std::span<const float> image, std::span<float> sums) override;
  void back(int subset, std::span<const float> weights, std::span<float> image) override;

  Index bytes_held() const override;
  Index bytes_moved() const override;

 private:
  /// The matrix of a subset, or its transpose.
  struct Side {
    SliceSet set;
    Array<Slice> slices;
    Array<std::uint32_t> first;
    Array<std::uint32_t> slots;

    void send(Index outputs);
    Index bytes() const;
    SlotLists lists() const { return {first.span(), slots.span()}; }
  };

  struct Subset {
    Side matrix;
    Side transpose;
    std::vector<std::uint32_t> part_rows;  ///< With twists.
    Array<std::uint32_t> weight_rows;  ///< The row of each part; with no transpose, of each slot.
  };

  bool with_transpose_;
  std::vector<Subset> subsets_;
  std::optional<SliceWriter> writer_;
  std::optional<Transposer> transposer_;
  Array<float> partial_;
  Array<float> part_weights_;
};

}  // namespace recko
