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
      transposer_(std::in_place, shape.coding, shape.cells) {
  for (Subset& own : subsets_) {
    own.transpose.set.outputs_in_portion =
        divide_up(shape.cells / shape.coding.block, shape.portions);
    own.transpose.set.gives_whole_warps = takes_matrix_units(shape.coding);
  }
}

void SlicedLayout::add_piece(int subset, std::vector<CodedRows> piece, PhaseTimes& times) {
  if (!transposer_) return;
  Subset& own = subsets_[subset];
  auto row = static_cast<std::uint32_t>(rows(subset).size());
  own.bundles.take_from(piece, row, shape_.cells / 8, staging_, times);
  Stopwatch watch;
  const Index first_part = std::ssize(own.part_rows);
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
  own.matrix.set.append(shape_.coding, segments, staging_, times);
  if (with_transpose_ && !segments.empty()) {
    watch.lap();
    segments = {};
    segments = transposer_->segments(piece, first_part);
    times[Phase::build] += watch.lap();
    own.transpose.set.append(shape_.coding, segments, staging_, times);
  }
  for (Arena& arena : arenas_) arena.reset();
}

void SlicedLayout::Side::send(const Coding& coding, Index outputs, int portions, bool with_tasks) {
  // Slices of one tile run together, from whichever piece, so that the tile stays in cache.
  const auto key_of = [&](const Slice& slice) {
    return std::pair(set.portion_of(set.slot_outputs[slice.slot]), slice.base);
  };
  std::map<std::pair<Index, std::uint32_t>, Index> places;
  for (const Slice& slice : set.slices) ++places[key_of(slice)];
  first_slice.resize(portions + 1);
  Index total = 0;
  for (auto& [key, place] : places) {
    total += std::exchange(place, total);
    std::fill(first_slice.begin() + key.first + 1, first_slice.end(), total);
  }
  std::vector<Slice> by_tile(total);
  for (const Slice& slice : set.slices) by_tile[places[key_of(slice)]++] = slice;
  if (with_tasks) tasks = {Memory::device, "sparse::sliced::tasks", tile_tasks(coding, by_tile)};
  slices = {Memory::device, "sparse::sliced::slices", by_tile};
  slots = {set.slot_outputs, outputs};
  set.slices = std::vector<Slice>();
  set.slot_outputs = LargeVector<std::uint32_t>();
}

void SlicedLayout::finish(PhaseTimes& times) {
  const Stopwatch watch;
  fence(Place::device);
  staging_ = {};
  transposer_.reset();
  arenas_.clear();
  const Coding& coding = shape_.coding;
  Index sums = 0;
  Index parts = 0;
  for (int k = 0; k < shape_.subsets; ++k) {
    Subset& own = subsets_[k];
    if (!with_transpose_ || has_parts()) {
      own.weight_rows = {
          Memory::device, "sparse::sliced::weight_rows",
          with_transpose_ ? std::span(own.part_rows) : std::span(own.matrix.set.slot_outputs)};
    }
    if (has_parts()) {
      std::vector<std::uint32_t> first(rows(k).size() + 1);
      for (std::uint32_t part = 0; part < own.part_rows.size(); ++part)
        first[(own.part_rows[part] & untwisted_mask) + 1] = part + 1;
      own.first_parts = {Memory::device, "sparse::sliced::first_parts", first};
      parts = std::max(parts, own.weight_rows.size());
    }
    own.part_rows = std::vector<std::uint32_t>();
    own.bundles.finish(shape_.cells / 8);
    own.matrix.send(coding, std::ssize(rows(k)), 1, true);
    if (with_transpose_)
      own.transpose.send(coding, shape_.cells / coding.block, shape_.portions, false);
    sums = std::max({sums, own.matrix.slots.slots(), own.transpose.slots.slots() * coding.block,
                     own.bundles.most_slots() * 8});
  }
  partial_ = {Memory::device, "sparse::sliced::partial", sums * coding.lanes};
  part_weights_ = {Memory::device, "sparse::sliced::part_weights", parts * coding.lanes};
  times[Phase::copy] += watch.seconds();
}

void SlicedLayout::multiply_matrix(const Subset& own, std::span<const float> image) const {
  multiply_slices(shape_.coding, own.matrix.slices.span(), own.matrix.tasks.span(), image,
                  partial_.span());
}

void SlicedLayout::forward(int subset, std::span<const float> image, std::span<float> sums) {
  const Subset& own = subsets_[subset];
  multiply_matrix(own, image);
  sum_slots(own.matrix.slots.lists(), shape_.coding.lanes, partial_.data(), sums);
  own.bundles.multiply({image.data(), sums.data(), nullptr}, {});
}

void SlicedLayout::multiply_back(const Subset& own, std::span<const float> weights,
                                 std::span<float> image, const Probe& probe) const {
  const Coding& coding = shape_.coding;
  if (!with_transpose_) {
    zero_bytes(Memory::device, image.data(), static_cast<Index>(image.size_bytes()));
    return scatter_slices(coding, own.matrix.slices.span(), own.weight_rows.span(), weights, image);
  }
  const Side& side = own.transpose;
  const Index width = Index{coding.block} * coding.lanes;
  for (int portion = 0; portion < shape_.portions; ++portion) {
    const auto element_of = [&](int k) {
      return std::min(std::ssize(image), k * side.set.outputs_in_portion * width);
    };
    const Index first = element_of(portion);
    const Index end = element_of(portion + 1);
    multiply_transposed_slices(
        coding,
        side.slices.span().first(side.first_slice[portion + 1]).subspan(side.first_slice[portion]),
        weights, partial_.span());
    sum_slots(side.slots.lists(first / width), static_cast<int>(width), partial_.data(),
              image.subspan(first, end - first));
    probe.note_ready(end);
  }
}

void SlicedLayout::back(int subset, std::span<const float> weights, std::span<float> image) {
  const Subset& own = subsets_[subset];
  if (has_parts())
    spread_weights({own.first_parts.data(), own.weight_rows.data()}, shape_.coding.lanes, weights,
                   part_weights_.data());
  multiply_back(own, has_parts() ? part_weights_.span() : weights, image, {});
  // NOLINTNEXTLINE(*-const-cast): with no image, they are only read
  own.bundles.multiply({nullptr, const_cast<float*>(weights.data()), partial_.data()}, image);
}

void SlicedLayout::round_trip(int subset, std::span<const float> image, const RowRule& rule,
                              std::span<float> result, Probe& probe) {
  const Subset& own = subsets_[subset];
  const RowRatios* ratios = rule.ratios();
  if (ratios == nullptr) return Layout::round_trip(subset, image, rule, result, probe);
  const int lanes = shape_.coding.lanes;
  const auto values = row_values(subset);
  multiply_matrix(own, image);
  if (has_parts()) {
    sum_to_part_weights(own.matrix.slots.lists(), partial_.data(), *ratios,
                        {own.first_parts.data(), own.weight_rows.data()}, lanes,
                        part_weights_.data());
  } else {
    sum_slots(own.matrix.slots.lists(), lanes, partial_.data(), values);
    rule.apply_to_all(values);
  }
  probe.mark(place(), Phase::forward);
  multiply_back(own, has_parts() ? part_weights_.span() : values, result, probe);
  probe.mark(place(), Phase::back);
  if (own.bundles.empty()) return;
  own.bundles.multiply({image.data(), values.data(), partial_.data(), *ratios}, result);
  probe.mark_both_products(place());
}

bool SlicedLayout::repeats_its_bits() const {
  return with_transpose_ || std::ranges::all_of(subsets_, [](const Subset& own) {
           return own.matrix.slices.size() == 0;
         });
}

Index SlicedLayout::Side::bytes() const {
  Index total = slices.bytes() + slots.bytes();
  for (const auto& piece : set.data) total += piece.bytes();
  return total;
}

Index SlicedLayout::bytes_held() const {
  Index total = partial_.bytes() + part_weights_.bytes();
  for (const Subset& own : subsets_) {
    total +=
        own.bundles.bytes() + own.matrix.bytes() + own.transpose.bytes() + own.weight_rows.bytes();
  }
  return total;
}

Index SlicedLayout::bytes_moved() const {
  Index total = 0;
  for (const Subset& own : subsets_) {
    total += own.bundles.bytes_moved() + own.matrix.bytes() +
             (with_transpose_ ? own.transpose : own.matrix).bytes();
  }
  return total;
}

}  // namespace recko
