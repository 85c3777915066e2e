#pragma once

#include "core/sparse/layouts/thread_images.hpp"
#include "core/sparse/rows/projector.hpp"

namespace recko {

/// The CPU's layout for single entries that are scattered over a large image, where a row at a time
/// would miss the cache on every entry. Each thread's rows form panels, and a panel's entries are
/// sorted into tiles of the image. Both products then work on two short vectors at a time.
class TiledLayout final : public Layout {
 public:
  explicit TiledLayout(const LayoutShape& shape);

  Place place() const override { return Place::host; }
  PieceLimit piece_limit() const override;
  void add_piece(int subset, std::vector<CodedRows> piece, PhaseTimes& times) override;
  void finish(PhaseTimes& times) override;

  void forward(int subset, std::span<const float> image, std::span<float> sums) override;
  void back(int subset, std::span<const float> weights, std::span<float> image) override;

  Index bytes_held() const override;
  Index bytes_moved() const override { return 2 * bytes_held(); }

  /// An entry's place is (part << 16 | cell), within its panel and tile.
  struct Panel {
    std::vector<std::pair<Index, int>> parts;  ///< The row and twist of each.
    std::vector<Index> tile_ends;
    Array<std::uint32_t> places;
    Array<std::byte> values;
  };

 private:
  std::vector<std::vector<std::vector<Panel>>> panels_;  // [subset][thread]
  ThreadImages images_;
};

}  // namespace recko
