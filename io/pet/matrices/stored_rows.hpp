#pragma once

#include <functional>

#include "io/files/file.hpp"
#include "io/pet/common/contents.hpp"

namespace recko::io {

/// A matrix whose row offsets are in memory and whose entries stay in a file until they are asked
/// for. It checks each entry as it passes.
class StoredRows final : public RowSource {
 public:
  /// Fills both spans, starting at entry `first`. Many threads call it at once.
  using Fetch =
      std::function<void(Index first, std::span<std::uint32_t> columns, std::span<float> values)>;

  /// Fails unless `starts` rise from 0 to `entries`.
  StoredRows(std::string name, std::vector<Index> starts, Index columns, Index entries,
             Fetch fetch);

  Index rows() const override { return std::ssize(starts_) - 1; }
  Index columns() const override { return columns_; }
  Index expected_entries(Index row) const override { return starts_[row + 1] - starts_[row]; }
  bool sizes_are_exact() const override { return true; }
  void read(std::span<const Index> rows, RowBuffer& out) const override;

 private:
  void check(Index row, std::span<const std::uint32_t> columns,
             std::span<const float> values) const;

  std::string name_;
  std::vector<Index> starts_;
  Index columns_;
  Fetch fetch_;
};

/// An entry as .csr4 files store it.
struct EntryPair {
  std::uint32_t column;
  float value;
};

/// Fetches EntryPairs, from `offset` in a file.
StoredRows::Fetch paired_entries(std::shared_ptr<InputFile> file, Index offset);

/// Fails if a header's sizes are impossible, or its row offsets would not fit in memory.
void check_matrix_shape(const std::string& name, Index rows, Index columns);

}  // namespace recko::io
