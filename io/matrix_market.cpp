#include <fmt/format.h>

#include <numeric>

#include "core/base/error.hpp"
#include "io/matrix_formats.hpp"
#include "io/recko_file.hpp"
#include "io/stored_rows.hpp"
#include "io/text.hpp"

namespace recko::io {
namespace {

struct Triplet {
  Index row;
  EntryPair entry;
};

class Parser {
 public:
  explicit Parser(const Path& path) : file_(path), lines_(file_) {
    read_banner();
    std::string_view sizes = next_data_line().value_or("");
    rows_ = integer(sizes, "the row count");
    columns_ = integer(sizes, "the column count");
    check_matrix_shape(file_.name(), rows_, columns_);
    if (symmetric_ && rows_ != columns_) refuse("a symmetric matrix must be square");
    expected_ = !dense_      ? integer(sizes, "the entry count")
                : symmetric_ ? rows_ * (rows_ + 1) / 2
                             : rows_ * columns_;
    require_end(sizes);
  }

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }

  template <class Add>
  void for_each_entry(const Add& add) {
    Index row = 0;
    Index column = 0;
    for (Index done = 0; done < expected_; ++done) {
      auto line = next_data_line();
      if (!line)
        fail(Status::data, "{}: the file is cut off after {} of its {} entries", file_.name(), done,
             expected_);
      if (!dense_) {
        row = index(*line, "row", rows_);
        column = index(*line, "column", columns_);
      }
      const float value = pattern_ ? 1 : real(*line);
      require_end(*line);
      if (value != 0) add(Triplet{row, {static_cast<std::uint32_t>(column), value}});
      if (value != 0 && symmetric_ && row != column)
        add(Triplet{column, {static_cast<std::uint32_t>(row), value}});
      if (dense_ && ++row == rows_) row = symmetric_ ? column + 1 : 0, ++column;
    }
    if (next_data_line())
      refuse(fmt::format("there are more entries than the {} that the header gives", expected_));
  }

 private:
  [[noreturn]] void refuse(const std::string& cause) const {
    fail(Status::data, "{}:{}: {}", file_.name(), lines_.number(), cause);
  }

  void read_banner() {
    auto line = lines_.next();
    while (line && line->empty()) line = lines_.next();
    const std::string banner = lower_case(line.value_or(""));
    std::string_view rest = banner;
    const auto choose = [&](const std::vector<std::string_view>& allowed) {
      const std::string_view word = take_word(rest);
      if (std::ranges::count(allowed, word) == 0) {
        refuse(fmt::format("the banner has {} where a system matrix needs {}", excerpt(word),
                           fmt::join(allowed, " or ")));
      }
      return word;
    };
    choose({"%%matrixmarket"});
    choose({"matrix"});
    dense_ = choose({"coordinate", "array"}) == "array";
    pattern_ = choose({"real", "double", "integer", "unsigned-integer", "pattern"}) == "pattern";
    symmetric_ = choose({"general", "symmetric"}) == "symmetric";
  }

  std::optional<std::string_view> next_data_line() {
    auto line = lines_.next();
    while (line && (line->empty() || line->front() == '%')) line = lines_.next();
    return line;
  }

  Index integer(std::string_view& line, const char* what) const {
    const std::string_view word = take_word(line);
    const auto value = parse_integer(word);
    if (!value || *value < 0)
      refuse(fmt::format("{} must be a whole number, not {}", what, excerpt(word)));
    return *value;
  }

  Index index(std::string_view& line, const char* what, Index limit) const {
    const Index value = integer(line, "an index");
    if (value < 1 || value > limit)
      refuse(fmt::format("the {} index {} is out of the range 1 to {}", what, value, limit));
    return value - 1;
  }

  float real(std::string_view& line) const {
    const std::string_view word = take_word(line);
    const auto value = parse_real(word);
    if (!value) refuse(fmt::format("the value must be a number, not {}", excerpt(word)));
    const auto rounded = static_cast<float>(*value);
    if (rounded < 0 || !std::isfinite(rounded)) refuse("the value " + describe_bad_value(rounded));
    return rounded;
  }

  void require_end(std::string_view rest) const {
    rest = trimmed(rest);
    if (!rest.empty() && rest.front() != '%')
      refuse(fmt::format("{} is left over at the end of the line", excerpt(rest)));
  }

  InputFile file_;
  LineReader lines_;
  bool dense_ = false;
  bool pattern_ = false;
  bool symmetric_ = false;
  Index rows_ = 0;
  Index columns_ = 0;
  Index expected_ = 0;
};

constexpr Index buffer_triplets = Index{1} << 20;
constexpr Index window_entries = Index{1} << 26;

/// Sorts entries into rows through a window of bounded size, with one pass over them for each.
std::unique_ptr<InputFile> sorted_by_row(const ScratchFile& triplets,
                                         const std::vector<Index>& starts) {
  auto sorted = std::make_unique<ScratchFile>();
  const Index entries = starts.back();
  std::vector<Triplet> buffer;
  std::vector<EntryPair> window;
  for (Index first = 0; first < entries; first += window_entries) {
    window.resize(std::min(window_entries, entries - first));
    std::vector<Index> next = starts;
    for (Index done = 0; done < entries; done += buffer_triplets) {
      buffer.resize(std::min(buffer_triplets, entries - done));
      triplets.read(done * Index{sizeof(Triplet)}, std::span(buffer));
      for (const auto& [row, entry] : buffer) {
        const Index at = next[row]++ - first;
        if (at >= 0 && at < std::ssize(window)) window[at] = entry;
      }
    }
    sorted->write(first * Index{sizeof(EntryPair)}, std::as_bytes(std::span(window)));
  }
  return sorted;
}

}  // namespace

Matrix read_matrix_market(const Path& path) {
  Parser parser(path);
  std::vector<Index> starts(parser.rows() + 1);
  const ScratchFile triplets;
  std::vector<Triplet> buffer;
  Index entries = 0;
  const auto flush = [&] {
    triplets.write(entries * Index{sizeof(Triplet)}, std::as_bytes(std::span(buffer)));
    entries += std::ssize(buffer);
    buffer.clear();
  };
  parser.for_each_entry([&](const Triplet& triplet) {
    ++starts[triplet.row + 1];
    buffer.push_back(triplet);
    if (std::ssize(buffer) == buffer_triplets) flush();
  });
  flush();
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  auto sorted = sorted_by_row(triplets, starts);
  return {paired_rows(path, std::move(starts), parser.columns(), entries, std::move(sorted), 0)};
}

void write_matrix_market(const Path& path, const Matrix& matrix) {
  const RowSource& source = *matrix.rows;
  OutputFile file(path);
  file.write(fmt::format(
      "%%MatrixMarket matrix coordinate real general\n% recko {}, format version {}\n{} {} {}\n",
      program_version(), format_version, source.rows(), source.columns(),
      row_starts(source).back()));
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

}  // namespace recko::io
