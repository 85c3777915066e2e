#include <fmt/format.h>

#include <numeric>

#include "core/base/error.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/matrices/market_parser.hpp"
#include "io/pet/common/format.hpp"
#include "io/pet/matrices/stored_rows.hpp"

namespace recko::io {
namespace {

struct Triplet {
  Index row;
  EntryPair entry;
};

/// PET's matrices are real, and have no negative entry.
template <class Add>
void for_each_triplet(MarketParser& parser, const Add& add) {
  while (const auto entry = parser.next()) {
    const auto value = static_cast<float>(entry->value.real());
    if (value < 0 || !std::isfinite(value)) parser.refuse("the value " + describe_bad_value(value));
    if (value == 0) continue;
    add(Triplet{entry->row, {static_cast<std::uint32_t>(entry->column), value}});
    if (parser.symmetry() != Symmetry::general && entry->row != entry->column)
      add(Triplet{entry->column, {static_cast<std::uint32_t>(entry->row), value}});
  }
}

constexpr Index buffer_triplets = Index{1} << 20;
constexpr Index window_entries = Index{1} << 26;

template <class Visit>
void for_each_stored(const ScratchFile& triplets, Index entries, const Visit& visit) {
  std::vector<Triplet> buffer;
  for (Index done = 0; done < entries; done += buffer_triplets) {
    buffer.resize(std::min(buffer_triplets, entries - done));
    triplets.read(done * Index{sizeof(Triplet)}, std::span(buffer));
    for (const Triplet& triplet : buffer) visit(triplet);
  }
}

/// Sorts entries into rows through a window of bounded size, with one pass over them for each.
std::unique_ptr<InputFile> sorted_by_row(const ScratchFile& triplets,
                                         const std::vector<Index>& starts) {
  auto sorted = std::make_unique<ScratchFile>();
  const Index entries = starts.back();
  std::vector<EntryPair> window;
  for (Index first = 0; first < entries; first += window_entries) {
    window.resize(std::min(window_entries, entries - first));
    std::vector<Index> next = starts;
    for_each_stored(triplets, entries, [&](const Triplet& triplet) {
      const Index at = next[triplet.row]++ - first;
      if (at >= 0 && at < std::ssize(window)) window[at] = triplet.entry;
    });
    sorted->write(first * Index{sizeof(EntryPair)}, std::as_bytes(std::span(window)));
  }
  return sorted;
}

/// Real, integer and pattern matrices, in coordinate or array form, general or symmetric.
Matrix read_matrix_market(const Path& path) {
  MarketParser parser(path);
  if (parser.complex() || parser.symmetry() == Symmetry::skew) {
    fail(Status::data, "{}: the banner has {}, which a system matrix cannot be", path.string(),
         parser.complex() ? "\"complex\"" : "\"skew-symmetric\"");
  }
  check_matrix_shape(path.string(), parser.rows(), parser.columns());
  // Empty rows take no room in the file, so only this ties their number to its length.
  if (parser.rows() > 4000000 + 1000 * parser.entries()) {
    fail(Status::data, "{}: the matrix has {} rows, which is too many for its {} entries",
         path.string(), parser.rows(), parser.entries());
  }
  const ScratchFile triplets;
  std::vector<Triplet> buffer;
  Index entries = 0;
  const auto flush = [&] {
    triplets.write(entries * Index{sizeof(Triplet)}, std::as_bytes(std::span(buffer)));
    entries += std::ssize(buffer);
    buffer.clear();
  };
  for_each_triplet(parser, [&](const Triplet& triplet) {
    buffer.push_back(triplet);
    if (std::ssize(buffer) == buffer_triplets) flush();
  });
  flush();
  std::vector<Index> starts(parser.rows() + 1);
  for_each_stored(triplets, entries, [&](const Triplet& triplet) { ++starts[triplet.row + 1]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  auto fetch = paired_entries(sorted_by_row(triplets, starts), 0);
  return {std::make_unique<StoredRows>(path, std::move(starts), parser.columns(), entries,
                                       std::move(fetch))};
}

void write_matrix_market(const Path& path, const Matrix& matrix) {
  const RowSource& source = *matrix.rows;
  OutputFile file(path);
  file.write(fmt::format("%%MatrixMarket matrix coordinate real general\n% {}\n{} {} {}\n",
                         written_by(), source.rows(), source.columns(), row_starts(source).back()));
  fmt::memory_buffer text;
  for_each_stretch(source, [&](Index first, const RowBuffer& rows) {
    text.clear();
    for (Index i = 0; i < rows.rows(); ++i) {
      const RowEntries row = rows.row(i);
      for (std::size_t k = 0; k < row.values.size(); ++k) {
        fmt::format_to(fmt::appender(text), "{} {} {:.9g}\n", first + i + 1, row.columns[k] + 1,
                       row.values[k]);
      }
    }
    file.write(text);
  });
}

}  // namespace

extern const Format market_format{
    .name = "Matrix Market",
    .content = Content::matrix,
    .endings = ".mtx",
    .recognises = [](auto& start) { return is_matrix_market(start.text); },
    .read_matrix = [](auto& in) { return read_matrix_market(in.path); },
    .write_matrix = [](auto& out, auto& to, auto& a) { write_matrix_market(out.add(to.path), a); }};

}  // namespace recko::io
