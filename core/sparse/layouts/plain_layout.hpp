#pragma once

#include "core/sparse/csr/csr.hpp"
#include "core/sparse/rows/projector.hpp"

namespace recko {

/// Plain CSR with a library's products: the path that the tuned ones are checked and timed against.
/// It takes single exact entries and one lane.
class PlainLayout final : public Layout {
 public:
  /// With `as_peer` each subset is one matrix and has a stored transpose, for use() to choose from.
  /// Otherwise the pieces stay apart, so that building needs no second copy.
  PlainLayout(const LayoutShape& shape, Place place, bool as_peer);

  /// The default is Kokkos Kernels with its transposed operation.
  void use(CsrLibrary library, bool stored_transpose);

  Place place() const override { return place_; }
  PieceLimit piece_limit() const override { return {.bytes = 2.5e8}; }
  void add_piece(int subset, std::vector<CodedRows> piece, PhaseTimes& times) override;
  void finish(PhaseTimes& times) override;

  void forward(int subset, std::span<const float> image, std::span<float> sums) override;
  void back(int subset, std::span<const float> weights, std::span<float> image) override;

  Index bytes_held() const override;
  Index bytes_moved() const override;

  /// Reads the indices and values once, with no arithmetic to speak of.
  std::uint64_t read_once() const;

 private:
  struct Piece {
    Csr matrix;
    Csr transpose;
    std::unique_ptr<CsrProduct> forward;
    std::unique_ptr<CsrProduct> back;
  };

  Place place_;
  bool as_peer_;
  bool stored_transpose_ = false;
  std::vector<std::vector<Piece>> pieces_;  // [subset]
};

}  // namespace recko
