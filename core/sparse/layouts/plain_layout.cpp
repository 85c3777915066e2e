#include "core/sparse/layouts/plain_layout.hpp"

#include <algorithm>
#include <utility>

#include "core/device/bandwidth.hpp"

namespace recko {

PlainLayout::PlainLayout(const LayoutShape& shape, Place place, bool as_peer)
    : Layout(shape), place_(place), as_peer_(as_peer), pieces_(shape.subsets) {}

void PlainLayout::add_piece(int subset, std::vector<CodedRows> piece, PhaseTimes& times) {
  Stopwatch watch;
  std::vector<Index> starts{0};
  std::vector<Index> first_entry;
  for (const CodedRows& coded : piece) {
    first_entry.push_back(starts.back());
    for (const Part& part : coded.parts) starts.push_back(starts.back() + part.entries);
  }
  if (starts.size() == 1) return;
  Csr matrix{shape_.cells,
             {Memory::host, "sparse::csr::starts", starts},
             {Memory::host, "sparse::csr::indices", starts.back()},
             {Memory::host, "sparse::csr::values", starts.back()}};
  for_each_thread("sparse::plain::copy", [&](int thread) {
    Index at = first_entry[thread];
    for (const Part& part : piece[thread].parts) {
      std::copy_n(part.headers, part.entries, matrix.indices.data() + at);
      std::copy_n(static_cast<const float*>(part.values()), part.entries,
                  matrix.values.data() + at);
      at += part.entries;
    }
    arenas_[thread].reset();
  });
  record_rows(subset, piece);
  times[Phase::build] += watch.lap();
  pieces_[subset].emplace_back().matrix =
      moved_to(as_peer_ ? Place::host : place_, std::move(matrix));
  times[Phase::copy] += watch.lap();
}

void PlainLayout::finish(PhaseTimes& times) {
  const Stopwatch watch;
  arenas_.clear();
  for (std::vector<Piece>& pieces : pieces_) {
    if (!as_peer_ || pieces.empty()) continue;
    std::vector<Csr> matrices(pieces.size());
    for (std::size_t i = 0; i < pieces.size(); ++i) matrices[i] = std::move(pieces[i].matrix);
    Csr whole = stack_rows(std::move(matrices), shape_.cells);
    pieces.resize(1);
    pieces[0].transpose = moved_to(place_, transposed(whole));
    pieces[0].matrix = moved_to(place_, std::move(whole));
  }
  use(kokkos_kernels_product, false);
  times[Phase::build] += watch.seconds();
}

void PlainLayout::use(CsrLibrary library, bool stored_transpose) {
  stored_transpose_ = stored_transpose && as_peer_;
  for (std::vector<Piece>& pieces : pieces_) {
    for (Piece& piece : pieces) {
      piece.forward = library(place_, piece.matrix, false);
      piece.back = stored_transpose_ ? library(place_, piece.transpose, false)
                                     : library(place_, piece.matrix, true);
    }
  }
}

void PlainLayout::forward(int subset, std::span<const float> image, std::span<float> sums) {
  for (const Piece& piece : pieces_[subset]) {
    piece.forward->apply(image, 0, sums.first(piece.matrix.rows()));
    sums = sums.subspan(piece.matrix.rows());
  }
}

void PlainLayout::back(int subset, std::span<const float> weights, std::span<float> image) {
  if (pieces_[subset].empty()) {
    zero_bytes(memory_of(place_), image.data(), static_cast<Index>(image.size_bytes()));
  }
  float beta = 0;
  for (const Piece& piece : pieces_[subset]) {
    piece.back->apply(weights.first(piece.matrix.rows()), std::exchange(beta, 1.0F), image);
    weights = weights.subspan(piece.matrix.rows());
  }
}

Index PlainLayout::bytes_held() const {
  return stored_transpose_ ? bytes_moved() : bytes_moved() / 2;
}

Index PlainLayout::bytes_moved() const {
  Index bytes = 0;
  for (const std::vector<Piece>& pieces : pieces_) {
    for (const Piece& piece : pieces) {
      bytes += piece.matrix.bytes() + (stored_transpose_ ? piece.transpose : piece.matrix).bytes();
    }
  }
  return bytes;
}

std::uint64_t PlainLayout::read_once() const {
  std::uint64_t sum = 0;
  for (const std::vector<Piece>& pieces : pieces_) {
    for (const Piece& piece : pieces) {
      sum += read_in_parallel(place_, std::as_bytes(piece.matrix.indices.span()));
      sum += read_in_parallel(place_, std::as_bytes(piece.matrix.values.span()));
    }
  }
  return sum;
}

}  // namespace recko
