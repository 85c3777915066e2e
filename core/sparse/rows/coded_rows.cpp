#include "core/sparse/rows/coded_rows.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/sparse/rows/octet.hpp"

namespace recko {
namespace {

/// Floats that are not negative sort as their bits do, and that loop vectorises.
float largest(std::span<const float> values) {
  std::int32_t top = 0;
  for (const float value : values) top = std::max(top, std::bit_cast<std::int32_t>(value));
  return std::bit_cast<float>(top);
}

}  // namespace

std::byte* Arena::reserve(Index bytes) {
  const Index needed = bytes + 64;
  while (current_ < std::ssize(slabs_) && used_[current_] + needed > slabs_[current_].size()) {
    ++current_;
  }
  if (current_ == std::ssize(slabs_)) {
    const Index usual = Index{1} << std::min<Index>(18 + 2 * current_, 25);
    slabs_.emplace_back(Memory::host, "sparse::rows::arena", std::max(usual, 2 * needed));
    used_.push_back(0);
  }
  return slabs_[current_].data() + used_[current_];
}

void Arena::reset() {
  std::ranges::fill(used_, 0);
  current_ = 0;
}

std::vector<std::span<const std::byte>> Arena::contents() const {
  std::vector<std::span<const std::byte>> stretches(slabs_.size());
  for (std::size_t i = 0; i < slabs_.size(); ++i) stretches[i] = slabs_[i].span().first(used_[i]);
  return stretches;
}

RowCoder::RowCoder(const ColumnSpace& space, const Coding& coding)
    : coding_(coding),
      blocks_per_twist_(static_cast<std::uint32_t>(space.cells() / 8)),
      sorter_(space.positions(), space.cells() * space.mirrors()) {}

std::span<const float> RowCoder::fill_blocks(Part& part, std::uint32_t* headers,
                                             const float* packed) {
  part.entries = 8 * part.blocks;
  if (filled_.size() < part.entries) filled_.resize(part.entries);
  for (std::size_t i = 0; i < part.blocks; ++i) {
    store(&filled_[8 * i], expand(load(packed), headers[i] & 0xffU));
    packed += std::popcount(headers[i] & 0xffU);
    headers[i] |= 0xffU;
  }
  return filled_;
}

Part RowCoder::code_part(Index begin, Index end, std::byte* out) {
  const auto blocks = sorter_.blocks();
  const auto masks = sorter_.masks();
  auto* headers = reinterpret_cast<std::uint32_t*>(out);
  Part part{headers, 0, 0, static_cast<int>(blocks[begin] / blocks_per_twist_)};
  const std::uint32_t first_block = part.twist * blocks_per_twist_;
  if (coding_.block == 8) {
    part.blocks = static_cast<std::uint32_t>(end - begin);
    std::uint32_t entries = 0;
    for (Index i = begin; i < end; ++i) {
      headers[i - begin] = (blocks[i] - first_block) << 8U | masks[i];
      entries += std::popcount(masks[i]);
    }
    part.entries = entries;
  } else {
    const auto* last = sorter_.write_positions(begin, end, first_block * 8, headers);
    part.blocks = part.entries = static_cast<std::uint32_t>(last - headers);
  }

  const float* values = sorter_.values().data() + entries_;
  entries_ += part.entries;
  if (stores_whole_blocks(coding_, part.blocks, part.entries))
    values = fill_blocks(part, headers, values).data();

  const double gain = 1 / scale_;  // It can be beyond a float's range.
  const Index entries = part.entries;
  if (coding_.values == ValueWidth::exact) {
    auto* to = reinterpret_cast<float*>(headers + part.blocks);
    for (Index i = 0; i < entries; ++i) to[i] = static_cast<float>(values[i] * gain);
  } else {
    auto* to = reinterpret_cast<Short*>(headers + part.blocks);
    for (Index i = 0; i < entries; ++i) to[i] = to_short(static_cast<float>(values[i] * gain));
  }
  return part;
}

void RowCoder::code(const RowEntries& row, Arena& arena) {
  parts_.clear();
  bytes_ = entries_ = 0;
  sorter_.sort(row);
  const float top = largest(sorter_.values());
  if (top == 0) return;
  if (!std::isfinite(top)) {
    fail(Status::data, "duplicate entries of the matrix add up to more than a float can hold");
  }
  scale_ = std::ldexp(1.0, std::ilogb(top) + 1 - row_top_exponent);

  const auto blocks = sorter_.blocks();
  std::byte* out = arena.reserve(8 * std::ssize(sorter_.values()));
  for (auto begin = blocks.begin(); begin != blocks.end();) {
    const std::uint32_t next_twist = (*begin / blocks_per_twist_ + 1) * blocks_per_twist_;
    const auto end = std::lower_bound(begin, blocks.end(), next_twist);
    const Part part = code_part(begin - blocks.begin(), end - blocks.begin(), out + bytes_);
    parts_.push_back(part);
    bytes_ += 4 * Index{part.blocks} + round_up(Index{part.entries} * bytes_of(coding_.values), 4);
    begin = end;
  }
}

}  // namespace recko
