#include <fmt/ranges.h>

#include "io/hdf5/recko_file.hpp"
#include "io/systems/system_formats.hpp"
#include "io/systems/systems.hpp"

namespace recko::io {
namespace {

MatrixHeader header_of(const MarketParser& parser) {
  return {parser.rows(), parser.columns(), parser.entries(), parser.complex(), parser.symmetry()};
}

/// Numbers have the fewest digits that read back exactly.
class MarketWriter {
 public:
  MarketWriter(const Path& path, const char* form, int parts, const std::vector<Index>& sizes)
      : file_(path), parts_(parts) {
    fmt::format_to(fmt::appender(text_),
                   "%%MatrixMarket matrix {} {} general\n% recko {}, format version {}\n{}\n", form,
                   parts == 2 ? "complex" : "real", program_version(), format_version,
                   fmt::join(sizes, " "));
  }

  void add_place(Index row, Index column) {
    fmt::format_to(fmt::appender(text_), "{} {} ", row + 1, column + 1);
  }

  void add_value(Complex value) {
    fmt::format_to(fmt::appender(text_), "{}", value.real());
    if (parts_ == 2) fmt::format_to(fmt::appender(text_), " {}", value.imag());
    text_.push_back('\n');
    if (text_.size() > 1000000) flush();
  }

  void flush() {
    file_.write(text_);
    text_.clear();
  }

 private:
  OutputFile file_;
  int parts_;
  fmt::memory_buffer text_;
};

}  // namespace

MatrixHeader market_header(const Path& path) { return header_of(MarketParser(path)); }

SparseMatrix read_market(const Path& path) {
  MarketParser parser(path);
  MatrixBuilder builder(path.string(), header_of(parser));
  while (const auto entry = parser.next()) builder.add(entry->row, entry->column, entry->value);
  return builder.finish();
}

void write_market(const Path& path, const SparseMatrix& matrix) {
  MarketWriter writer(path, "coordinate", matrix.parts(),
                      {matrix.rows(), matrix.columns, matrix.entries()});
  matrix.for_each([&](Index row, Index column, Complex value) {
    writer.add_place(row, column);
    writer.add_value(value);
  });
  writer.flush();
}

void write_market_columns(const Path& path, Index length, const Numbers& vectors) {
  MarketWriter writer(path, "array", vectors.parts, {length, vectors.size() / length});
  for (Index i = 0; i < vectors.size(); ++i) writer.add_value(vectors[i]);
  writer.flush();
}

}  // namespace recko::io
