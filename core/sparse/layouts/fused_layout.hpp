#pragma once

#include "core/sparse/layouts/thread_images.hpp"
#include "core/sparse/rows/projector.hpp"

namespace recko {

/// The CPU's layout. Each thread keeps the rows that it coded, and reads them once an iteration:
/// a row's back product follows its forward product while it is still in the cache. Threads add
/// into images of their own, which are then summed in a fixed order.
class FusedLayout final : public Layout {
 public:
  explicit FusedLayout(const LayoutShape& shape);

  Place place() const override { return Place::host; }
  PieceLimit piece_limit() const override { return {}; }
  bool wants_ends(double row_bytes) const override;
  void add_piece(int subset, std::vector<CodedRows> piece, PhaseTimes& times) override;
  void finish(PhaseTimes& times) override;

  void forward(int subset, std::span<const float> image, std::span<float> sums) override;
  void back(int subset, std::span<const float> weights, std::span<float> image) override;
  void round_trip(int subset, std::span<const float> image, const RowRule& rule,
                  std::span<float> result, Probe& probe) override;

  Index bytes_held() const override;
  Index bytes_moved() const override { return bytes_held(); }

  /// Reads all the rows once with no arithmetic to speak of: the floor under an iteration's time.
  std::uint64_t read_once() const;

 private:
  struct Share {
    CodedRows coded;
    Index first_row = 0;
  };

  std::vector<std::vector<Share>> shares_;  // [subset][thread]
  ThreadImages images_;
};

}  // namespace recko
