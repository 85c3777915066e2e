#include "core/sparse/layouts/sliced_layout.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

namespace recko {

SlicedLayout::SlicedLayout(const LayoutShape& shape, bool with_transpose)
    : Layout(shape),
      with_transpose_(with_transpose),
      subsets_(shape.subsets),
      writer_(shape.coding),
      transposer_(std::in_place, shape.coding, shape.cells) {}

void SlicedLayout::add_piece(int subset, std::vector<CodedRows> piece, PhaseTimes& times) {
  if (!writer_ || !transposer_) return;
  Subset& own = subsets_[subset];
  Stopwatch watch;
  const Index first_part = std::ssize(own.part_rows);
  auto row = static_cast<std::uint32_t>(rows(subset).size());
  Segments segments = row_segments(shape_.coding, piece, row);
  for (const CodedRows& coded : piece) {
    for (Index i = 0; i < std::ssize(coded.rows); ++i, ++row) {
      for (const Part& part : coded.parts_of(i)) {
        own.part_rows.push_back(row | static_cast<std::uint32_t>(part.twist) << twist_shift);
      }
    }
  }
  record_rows(subset, piece);
  times[Phase::build] += watch.lap();
  writer_->append(segments, own.matrix.set, times);
  if (with_transpose_) {
    watch.lap();
    segments = {};
    segments = transposer_->segments(piece, first_part);
    times[Phase::build] += watch.lap();
    writer_->append(segments, own.transpose.set, times);
  }
  for (Arena& arena : arenas_) arena.reset();
}

void SlicedLayout::Side::send(Index outputs) {
  // Slices of one tile run together, from whichever piece, so that the tile stays in cache.
  std::map<std::uint32_t, Index> places;
  for (const Slice& slice : set.slices) ++places[slice.base];
  Index total = 0;
  for (auto& [base, place] : places) total += std::exchange(place, total);
  std::vector<Slice> by_tile(total);
  for (const Slice& slice : set.slices) by_tile[places[slice.base]++] = slice;
  slices = {Memory::device, "sparse::sliced::slices", by_tile};

  std::vector<std::uint32_t> starts(outputs + 2);
  for (const std::uint32_t output : set.slot_outputs) ++starts[(output & untwisted_mask) + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  LargeVector<std::uint32_t> lists(set.slot_outputs.size());
  for (std::uint32_t slot = 0; slot < lists.size(); ++slot) {
    const std::uint32_t output = set.slot_outputs[slot];
    lists[starts[(output & untwisted_mask) + 1]++] = slot | (output & ~untwisted_mask);
  }
  starts.pop_back();
  first = {Memory::device, "sparse::sliced::first_slots", starts};
  slots = {Memory::device, "sparse::sliced::slots", lists};
  set = {std::move(set.data), {}, {}};
}

void SlicedLayout::finish(PhaseTimes& times) {
  const Stopwatch watch;
  fence(Place::device);
  writer_.reset();
  transposer_.reset();
  arenas_.clear();
  Index sums = 0;
  Index parts = 0;
  for (int k = 0; k < shape_.subsets; ++k) {
    Subset& own = subsets_[k];
    if (!with_transpose_ || shape_.mirrors > 1) {
      own.weight_rows = {
          Memory::device, "sparse::sliced::weight_rows",
          with_transpose_ ? std::span(own.part_rows) : std::span(own.matrix.set.slot_outputs)};
    }
    own.part_rows = std::vector<std::uint32_t>();
    own.matrix.send(std::ssize(rows(k)));
    if (with_transpose_) {
      own.transpose.send(shape_.cells / shape_.coding.block);
      parts = std::max(parts, own.weight_rows.size());
    }
    sums =
        std::max({sums, own.matrix.slots.size(), own.transpose.slots.size() * shape_.coding.block});
  }
  partial_ = {Memory::device, "sparse::sliced::partial", sums * shape_.coding.lanes};
  part_weights_ = {Memory::device, "sparse::sliced::part_weights", parts * shape_.coding.lanes};
  times[Phase::copy] += watch.seconds();
}

void SlicedLayout::forward(int subset, std::span<const float> image, std::span<float> sums) {
  const Side& side = subsets_[subset].matrix;
  multiply_slices(shape_.coding, side.slices.span(), image, partial_.span());
  sum_slots(side.lists(), shape_.coding.lanes, partial_.span(), sums);
}

void SlicedLayout::back(int subset, std::span<const float> weights, std::span<float> image) {
  const Subset& own = subsets_[subset];
  const Coding& coding = shape_.coding;
  if (!with_transpose_) {
    zero_bytes(Memory::device, image.data(), static_cast<Index>(image.size_bytes()));
    scatter_slices(coding, own.matrix.slices.span(), own.weight_rows.span(), weights, image);
    return;
  }
  if (shape_.mirrors > 1) {
    spread_weights(own.weight_rows.span(), coding.lanes, weights, part_weights_.span());
    weights = part_weights_.span();
  }
  multiply_transposed_slices(coding, own.transpose.slices.span(), weights, partial_.span());
  sum_slots(own.transpose.lists(), coding.block * coding.lanes, partial_.span(), image);
}

Index SlicedLayout::Side::bytes() const {
  Index total = slices.bytes() + first.bytes() + slots.bytes();
  for (const auto& piece : set.data) total += piece.bytes();
  return total;
}

Index SlicedLayout::bytes_held() const {
  Index total = partial_.bytes() + part_weights_.bytes();
  for (const Subset& own : subsets_) {
    total += own.matrix.bytes() + own.transpose.bytes() + own.weight_rows.bytes();
  }
  return total;
}

Index SlicedLayout::bytes_moved() const {
  Index total = 0;
  for (const Subset& own : subsets_) {
    total += own.matrix.bytes() + (with_transpose_ ? own.transpose : own.matrix).bytes();
  }
  return total;
}

}  // namespace recko
