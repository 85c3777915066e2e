#include "io/pet/matrices/saved_rows.hpp"

#include <bit>

#include "core/base/error.hpp"
#include "io/files/outputs.hpp"
#include "io/pet/matrices/stored_rows.hpp"

namespace recko::io {

// The entries come last in a block, so they can be found from its end.
void SavedRows::append(const RowBuffer& rows) {
  RowBlock block;
  auto& sizes = block.add<std::int32_t>("sizes");
  for (Index row = 0; row < rows.rows(); ++row)
    sizes.push_back(static_cast<std::int32_t>(rows.row(row).values.size()));
  const auto [columns, values] = rows.all();
  auto& entries = block.add<Index>("entries", std::ssize(values));
  for (std::size_t i = 0; i < values.size(); ++i)
    entries[i] = std::bit_cast<Index>(EntryPair{columns[i], values[i]});
  file_.append(block.pack());
  note(block, file_.mark().bytes);
}

void SavedRows::note(const RowBlock& block, Index bytes) {
  for (const double size : block.reals("sizes"))
    starts_.push_back(starts_.back() + static_cast<Index>(size));
  last_entries_.push_back(starts_.back());
  last_bytes_.push_back(bytes);
}

State SavedRows::state() const { return {{}, {}, {{"rows_file", file_.mark().numbers()}}}; }

void SavedRows::resume(const State& state) {
  const auto found = state.doubles.find("rows_file");
  if (found == state.doubles.end()) return;
  const auto mark = RowFile::Mark::of(found->second);
  if (!file_.resume(rows_beside(state.source), mark) && !file_.resume(file_.path(), mark))
    fail(Status::data,
         "{}: it is missing or damaged, and the checkpoint needs the rows that it held; leave out "
         "--restart to start afresh",
         rows_beside(state.source).string());
  Index bytes = 0;
  file_.for_each_block([&](const RowBlock& block) {
    note(block, bytes += Index{sizeof(Index)} + std::ssize(block.pack()));
  });
}

std::unique_ptr<RowSource> SavedRows::source(Index columns) const {
  const auto file = std::make_shared<InputFile>(file_.present_path());
  InputLedger::release(file_.present_path());
  const auto fetch = [this, file](Index first, auto places, auto values) {
    while (!values.empty()) {
      const Index block = std::ranges::upper_bound(last_entries_, first) - last_entries_.begin();
      const Index count = std::min(std::ssize(values), last_entries_[block] - first);
      paired_entries(file, last_bytes_[block] - 8 * last_entries_[block])(
          first, places.first(count), values.first(count));
      first += count;
      places = places.subspan(count);
      values = values.subspan(count);
    }
  };
  return std::make_unique<StoredRows>(file->name(), starts_, columns, entries(), fetch);
}

}  // namespace recko::io
