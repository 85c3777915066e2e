#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/types.hpp"

namespace recko {

/// The entries of one row, in any order. Entries of the same column add up.
struct RowEntries {
  std::span<const std::uint32_t> columns;
  std::span<const float> values;
};

/// A few rows on their way from a source to a layout. Its memory is reused.
class RowBuffer {
 public:
  void clear() {
    used_ = 0;
    starts_.assign(1, 0);
  }

  /// Makes room for `entries` more, which are written through columns() and values().
  void reserve(Index entries) {
    if (used_ + entries <= std::ssize(columns_)) return;
    columns_.resize(used_ + entries + used_ / 2);
    values_.resize(columns_.size());
  }
  std::uint32_t* columns() { return columns_.data() + used_; }
  float* values() { return values_.data() + used_; }
  void advance(Index entries) { used_ += entries; }

  void add(Index column, double value) {
    reserve(1);
    *columns() = static_cast<std::uint32_t>(column);
    *values() = static_cast<float>(value);
    advance(1);
  }

  /// The values of the row that is being written.
  std::span<float> open_values() { return {values_.data() + starts_.back(), values()}; }
  void end_row() { starts_.push_back(used_); }

  Index rows() const { return std::ssize(starts_) - 1; }
  RowEntries row(Index i) const { return between(starts_[i], starts_[i + 1]); }
  RowEntries all() const { return between(0, used_); }

 private:
  RowEntries between(Index begin, Index end) const {
    return {std::span(columns_).subspan(begin, end - begin),
            std::span(values_).subspan(begin, end - begin)};
  }

  std::vector<std::uint32_t> columns_;
  std::vector<float> values_;
  std::vector<Index> starts_{0};
  Index used_ = 0;
};

/// A matrix that is read or computed a few rows at a time, by many threads at once. Its values are
/// finite and not negative, and its columns in range.
class RowSource {
 public:
  virtual ~RowSource() = default;

  virtual Index rows() const = 0;
  virtual Index columns() const = 0;

  /// A cheap estimate of a row's entries, for sharing out work. It is 0 only for an empty row.
  virtual Index expected_entries(Index row) const = 0;

  /// Whether expected_entries() is exact.
  virtual bool sizes_are_exact() const = 0;

  /// Appends the listed rows, which are in ascending order.
  virtual void read(std::span<const Index> rows, RowBuffer& out) const = 0;
};

/// Cuts `rows` into batches of about `entries`, and calls body(first, batch) for each.
template <class Body>
void for_each_batch(const RowSource& source, std::span<const Index> rows, Index entries,
                    const Body& body) {
  for (Index first = 0, end = 0; first < std::ssize(rows); first = end) {
    for (Index size = 0; end < std::ssize(rows) && size < entries; ++end) {
      size += source.expected_entries(rows[end]) + 1;
    }
    body(first, rows.subspan(first, end - first));
  }
}

/// A batch of this many entries stays in a core's cache.
inline constexpr Index cached_batch_entries = 32768;

}  // namespace recko
