#include "core/sparse/rows/row_sorter.hpp"

#include <algorithm>

#include "core/sparse/rows/octet.hpp"

namespace recko {

RowSorter::RowSorter(std::span<const std::uint32_t> positions, Index size)
    : positions_(positions),
      dense_(Memory::host, "sparse::sorter::dense", round_up(size, 8)),
      present_(round_up(divide_up(size, 8), stretch)),
      used_(round_up(std::ssize(present_) / stretch, stretch)) {
  dense_.zero();
}

namespace {

/// Calls visit(i, keys[i]) for i below n. It reads keys ahead of the stores that they address,
/// because hardened CPUs make each load wait for the addresses of all earlier stores.
template <class Visit>
[[gnu::always_inline]] inline void for_each_key(const std::uint32_t* keys, std::size_t n,
                                                const Visit& visit) {
  std::size_t i = 0;
  for (; i + 4 <= n; i += 4) {
    const auto [a, b, c, d] = std::array{keys[i], keys[i + 1], keys[i + 2], keys[i + 3]};
    visit(i, a);
    visit(i + 1, b);
    visit(i + 2, c);
    visit(i + 3, d);
  }
  for (; i < n; ++i) visit(i, keys[i]);
}

}  // namespace

/// Adds the entries into `dense_`, and marks their blocks.
void RowSorter::scatter(const RowEntries& row) {
  const std::size_t entries = row.values.size();
  const std::uint32_t* columns = row.columns.data();
  const std::uint32_t* table = positions_.data();
  const float* values = row.values.data();
  std::uint32_t* positions = blocks_.data();
  float* dense = dense_.data();
  std::uint8_t* present = present_.data();
  std::uint8_t* used = used_.data();
  for (std::size_t i = 0; i < entries; ++i) positions[i] = table[columns[i]];
  for_each_key(positions, entries, [=](std::size_t i, std::uint32_t position) {
    dense[position] += values[i];
    present[position / 8] |= static_cast<std::uint8_t>(1U << (position % 8));
    used[position / (8 * stretch)] = 1;
  });
}

void RowSorter::find_blocks() {
  std::uint32_t* next = blocks_.data();
  for (std::size_t start = 0; start < used_.size(); start += stretch) {
    for (auto stretches = nonzero_bytes(&used_[start]); stretches != 0;
         stretches &= stretches - 1) {
      const std::size_t first = (start + std::countr_zero(stretches)) * stretch;
      for (auto bits = nonzero_bytes(&present_[first]); bits != 0; bits &= bits - 1) {
        *next++ = static_cast<std::uint32_t>(first + std::countr_zero(bits));
      }
    }
  }
  std::ranges::fill(used_, 0);
  block_count_ = next - blocks_.data();
}

void RowSorter::gather() {
  const std::uint32_t* blocks = blocks_.data();
  std::uint8_t* masks = masks_.data();
  float* dense = dense_.data();
  std::uint8_t* present = present_.data();
  float* next = values_.data();
  const std::size_t count = block_count_;
  for (std::size_t i = 0; i < count; ++i) masks[i] = present[blocks[i]];
  for_each_key(blocks, count, [&](std::size_t i, std::uint32_t block) {
    const unsigned mask = masks[i];
    store(next, compress(load(dense + Index{block} * 8), mask));
    next += std::popcount(mask);
    store(dense + Index{block} * 8, Octet{});
    present[block] = 0;
  });
  value_count_ = next - values_.data();
}

/// For a short row in a large image, a comparison sort beats a search of the marks.
void RowSorter::sort_short(const RowEntries& row) {
  pairs_.resize(row.values.size());
  for (std::size_t i = 0; i < pairs_.size(); ++i) {
    // The position sorts, and the low half remembers which entry it was.
    pairs_[i] = std::uint64_t{positions_[row.columns[i]]} << 32U | i;
  }
  std::ranges::sort(pairs_);
  block_count_ = value_count_ = 0;
  for (const std::uint64_t pair : pairs_) {
    const auto position = static_cast<std::uint32_t>(pair >> 32U);
    if (block_count_ == 0 || blocks_[block_count_ - 1] != position / 8) {
      blocks_[block_count_] = position / 8;
      masks_[block_count_++] = 0;
    }
    const auto bit = static_cast<std::uint8_t>(1U << (position % 8));
    if ((masks_[block_count_ - 1] & bit) == 0) values_[value_count_++] = 0;
    masks_[block_count_ - 1] |= bit;
    values_[value_count_ - 1] += row.values[pair & 0xffffffffU];
  }
}

void RowSorter::sort(const RowEntries& row) {
  const std::size_t entries = row.values.size();
  if (values_.size() < entries + 8) {
    blocks_.resize(entries + 8);
    masks_.resize(entries + 8);
    values_.resize(entries + 8);
  }
  if (entries * 256 < used_.size()) return sort_short(row);
  scatter(row);
  find_blocks();
  gather();
}

std::uint32_t* RowSorter::write_positions(Index begin, Index end, std::uint32_t offset,
                                          std::uint32_t* out) const {
  for (Index i = begin; i < end; ++i) {
    for (unsigned bits = masks_[i]; bits != 0; bits &= bits - 1) {
      *out++ = blocks_[i] * 8 + std::countr_zero(bits) - offset;
    }
  }
  return out;
}

}  // namespace recko
