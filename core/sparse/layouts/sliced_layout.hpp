#pragma once

#include <optional>

#include "core/sparse/layouts/bundle_set.hpp"
#include "core/sparse/layouts/slice_writer.hpp"

namespace recko {

/// The GPU's layout, in slices (see slice.hpp). With a stored transpose both products are gathers,
/// and repeat bit for bit. Without one it takes half the memory. Rows that overlap then go into
/// bundles (see bundle.hpp), whose bits also repeat, and the others add atomically.
class SlicedLayout final : public Layout {
 public:
  SlicedLayout(const LayoutShape& shape, bool with_transpose);

  /// The limits keep the host's share of the building under 1 GB, and a part's number in 16 bits.
  static PieceLimit piece_limit_for(int mirrors) { return {2.5e8, 65536 / mirrors}; }

  Place place() const override { return Place::device; }
  PieceLimit piece_limit() const override { return piece_limit_for(shape_.mirrors); }
  bool wants_ends(double row_bytes) const override {
    return !with_transpose_ && BundleSet::suits(shape_, row_bytes) && device_takes_bundles();
  }
  void add_piece(int subset, std::vector<CodedRows> piece, PhaseTimes& times) override;
  void finish(PhaseTimes& times) override;

  void forward(int subset, std::span<const float> image, std::span<float> sums) override;
  void back(int subset, std::span<const float> weights, std::span<float> image) override;
  void round_trip(int subset, std::span<const float> image, const RowRule& rule,
                  std::span<float> result, Probe& probe) override;

  bool repeats_its_bits() const override;
  Index bytes_held() const override;
  Index bytes_moved() const override;

 private:
  /// The matrix of a subset, or its transpose.
  struct Side {
    SliceSet set;
    Array<Slice> slices;
    std::vector<Index> first_slice;  ///< [portion], and the total at the end.
    Array<TileTask> tasks;           ///< Empty unless teams hold the tiles.
    SlotTable slots;

    void send(const Coding& coding, Index outputs, int portions, bool with_tasks);
    Index bytes() const;
  };

  struct Subset {
    BundleSet bundles;
    Side matrix;
    Side transpose;
    std::vector<std::uint32_t> part_rows;  ///< With twists.
    Array<std::uint32_t> weight_rows;  ///< The row of each part; with no transpose, of each slot.
    Array<std::uint32_t> first_parts;
  };

  bool has_parts() const { return with_transpose_ && shape_.mirrors > 1; }
  void multiply_matrix(const Subset& own, std::span<const float> image) const;

  /// The slices' part of the back product. Their transpose takes the weights of parts.
  void multiply_back(const Subset& own, std::span<const float> weights, std::span<float> image,
                     const Probe& probe) const;

  bool with_transpose_;
  std::vector<Subset> subsets_;
  Staging staging_;
  std::optional<Transposer> transposer_;
  Array<float> partial_;
  Array<float> part_weights_;
};

}  // namespace recko
