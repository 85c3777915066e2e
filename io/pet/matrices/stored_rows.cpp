#include "io/pet/matrices/stored_rows.hpp"

#include "core/base/error.hpp"
#include "io/files/memory.hpp"
#include "io/files/numbers.hpp"

namespace recko::io {

StoredRows::StoredRows(std::string name, std::vector<Index> starts, Index columns, Index entries,
                       Fetch fetch)
    : name_(std::move(name)),
      starts_(std::move(starts)),
      columns_(columns),
      fetch_(std::move(fetch)) {
  if (starts_.front() != 0)
    fail(Status::data, "{}: the first row starts at entry {}, not 0", name_, starts_.front());
  const auto wrong = std::ranges::is_sorted_until(starts_);
  if (wrong != starts_.end()) {
    fail(Status::data, "{}: the row offsets fall: row {} ends at entry {}, before it starts at {}",
         name_, wrong - starts_.begin() - 1, wrong[0], wrong[-1]);
  }
  if (starts_.back() != entries) {
    fail(Status::data, "{}: the row offsets end at entry {}, but there are {} entries", name_,
         starts_.back(), entries);
  }
}

void StoredRows::check(Index row, std::span<const std::uint32_t> columns,
                       std::span<const float> values) const {
  std::uint32_t top = 0;
  for (const std::uint32_t column : columns) top = std::max(top, column);
  if (top >= columns_) {
    fail(Status::data, "{}: row {} has a column index out of range ({}); the matrix has {} columns",
         name_, row, top > max_voxels ? "negative or huge" : std::to_string(top), columns_);
  }
  if (const Index bad = first_bad_value(values); bad >= 0) {
    fail(Status::data, "{}: the value in row {}, column {} {}", name_, row, columns[bad],
         describe_bad_value(values[bad]));
  }
}

void StoredRows::read(std::span<const Index> rows, RowBuffer& out) const {
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    // Rows that follow each other in the file are fetched together.
    end = first + 1;
    while (end < rows.size() && starts_[rows[end]] == starts_[rows[end - 1] + 1]) ++end;
    const auto count = static_cast<std::size_t>(starts_[rows[end - 1] + 1] - starts_[rows[first]]);
    out.reserve(static_cast<Index>(count));
    fetch_(starts_[rows[first]], {out.columns(), count}, {out.values(), count});
    for (const Index row : rows.subspan(first, end - first)) {
      const auto size = static_cast<std::size_t>(expected_entries(row));
      check(row, {out.columns(), size}, {out.values(), size});
      out.advance(expected_entries(row));
      out.end_row();
    }
  }
}

StoredRows::Fetch paired_entries(std::shared_ptr<InputFile> file, Index offset) {
  return [file = std::move(file), offset](Index first, auto columns, auto values) {
    std::array<EntryPair, 16384> pairs;
    for (std::size_t done = 0; done < values.size(); done += pairs.size()) {
      const std::size_t count = std::min(pairs.size(), values.size() - done);
      file->read(offset + 8 * (first + static_cast<Index>(done)), std::span(pairs).first(count));
      for (std::size_t i = 0; i < count; ++i) {
        columns[done + i] = pairs[i].column;
        values[done + i] = pairs[i].value;
      }
    }
  };
}

void check_matrix_shape(const std::string& name, Index rows, Index columns) {
  if (rows < 1 || columns < 1 || columns > max_voxels) {
    fail(Status::data,
         "{}: the matrix is {} x {}; it needs at least one row, and from 1 to {} columns", name,
         rows, columns, max_voxels);
  }
  require_memory(16 * static_cast<double>(rows),
                 fmt::format("{}: a matrix of {} rows", name, rows));
}

}  // namespace recko::io
