#include <fmt/ranges.h>

#include "io/hdf5/recko_file.hpp"
#include "io/systems/system_formats.hpp"
#include "io/systems/systems.hpp"

namespace recko::io {
namespace {

MatrixHeader header_of(const MarketParser& parser) {
  return {parser.rows(), parser.columns(), parser.entries(), parser.complex(), parser.symmetry()};
}

std::string market_banner(const char* form, int parts, const std::vector<Index>& sizes) {
  return fmt::format("%%MatrixMarket matrix {} {} general\n% {}\n{}\n", form,
                     parts == 2 ? "complex" : "real", written_by(), fmt::join(sizes, " "));
}

/// With the fewest digits that read back exactly.
std::string market_value(const Numbers& values, Index i) {
  return fmt::format(
      "{}", fmt::join(std::span(values.data).subspan(values.parts * i, values.parts), " "));
}

}  // namespace

MatrixHeader market_header(const Path& path) { return header_of(MarketParser(path)); }

SparseMatrix read_market(const Path& path) {
  MarketParser parser(path);
  MatrixBuilder builder(path.string(), header_of(parser));
  while (const auto entry = parser.next()) builder.add(entry->row, entry->column, entry->value);
  return builder.finish();
}

void write_market(const Path& path, const SparseMatrix& matrix) {
  OutputFile file(path);
  file.write(market_banner("coordinate", matrix.parts(),
                           {matrix.rows(), matrix.columns, matrix.entries()}));
  Index row = 0;
  write_fields(file, matrix.entries(), 1, [&](Index e) {
    while (matrix.starts[row + 1] <= e) ++row;
    return fmt::format("{} {} {}", row + 1, matrix.indices[e] + 1, market_value(matrix.values, e));
  });
}

void write_market_columns(const Path& path, Index length, const Numbers& vectors) {
  OutputFile file(path);
  file.write(market_banner("array", vectors.parts, {length, vectors.size() / length}));
  write_fields(file, vectors.size(), 1, [&](Index i) { return market_value(vectors, i); });
}

}  // namespace recko::io
