#include "io/matrices/market_parser.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/error.hpp"

namespace recko::io {

MarketParser::MarketParser(const Path& path) : file_(path), lines_(file_) {
  read_banner();
  read_sizes();
  row_ = first_row(0);
}

void MarketParser::read_banner() {
  auto line = lines_.next();
  while (line && line->empty()) line = lines_.next();
  const std::string banner = lower_case(line.value_or(""));
  std::string_view rest = banner;
  const auto choose = [&](const std::vector<std::string_view>& allowed) {
    const std::string_view word = take_word(rest);
    if (std::ranges::count(allowed, word) == 0) {
      refuse(fmt::format("the banner has {} where a matrix needs {}", excerpt(word),
                         fmt::join(allowed, " or ")));
    }
    return word;
  };
  choose({"%%matrixmarket"});
  choose({"matrix"});
  dense_ = choose({"coordinate", "array"}) == "array";
  field_ = choose({"real", "double", "complex", "integer", "unsigned-integer", "pattern"});
  const std::vector<std::string_view> kinds{"general", "symmetric", "skew-symmetric", "hermitian"};
  symmetry_ = static_cast<Symmetry>(std::ranges::find(kinds, choose(kinds)) - kinds.begin());
  if (dense_ && field_ == "pattern") refuse("an array cannot be a pattern");
}

void MarketParser::read_sizes() {
  std::string_view sizes = next_data_line().value_or("");
  rows_ = integer(sizes, "the row count");
  columns_ = integer(sizes, "the column count");
  if (symmetry_ != Symmetry::general && rows_ != columns_)
    refuse("a symmetric matrix must be square");
  if (!dense_) {
    entries_ = integer(sizes, "the entry count");
  } else if (static_cast<double>(rows_) * static_cast<double>(columns_) > 1e18) {
    refuse(fmt::format("an array of {} x {} is too large", rows_, columns_));
  } else {
    entries_ = symmetry_ == Symmetry::general ? rows_ * columns_
                                              : rows_ * (rows_ + 1 - 2 * first_row(0)) / 2;
  }
  require_end(sizes);
  if (entries_ > file_.size() / 2) {
    refuse(fmt::format("the file is cut off: its {} bytes cannot hold {} entries", file_.size(),
                       entries_));
  }
}

Index MarketParser::first_row(Index column) const {
  return symmetry_ == Symmetry::general ? 0 : column + (symmetry_ == Symmetry::skew ? 1 : 0);
}

MarketParser::Entry MarketParser::parse(std::string_view line) {
  Entry entry{row_, column_, 1};
  if (!dense_) {
    entry.row = index(line, "row", rows_);
    entry.column = index(line, "column", columns_);
  } else if (++row_ == rows_) {
    row_ = first_row(++column_);
  }
  if (field_ != "pattern") entry.value = real(line);
  if (complex()) entry.value.imag(real(line));
  require_end(line);
  return entry;
}

std::optional<MarketParser::Entry> MarketParser::next() {
  while (const auto line = next_data_line()) {
    if (done_++ == entries_)
      refuse(fmt::format("there are more entries than the {} that the header gives", entries_));
    const Entry entry = parse(*line);
    if (!dense_ || entry.value != 0.0) return entry;
  }
  if (done_ < entries_) {
    fail(Status::data, "{}: the file is cut off after {} of its {} entries", file_.name(), done_,
         entries_);
  }
  return std::nullopt;
}

std::optional<std::string_view> MarketParser::next_data_line() {
  auto line = lines_.next();
  while (line && (line->empty() || line->front() == '%')) line = lines_.next();
  return line;
}

Index MarketParser::integer(std::string_view& line, const char* what) const {
  const std::string_view word = take_word(line);
  const auto value = parse_integer(word);
  if (!value || *value < 0)
    refuse(fmt::format("{} must be a whole number, not {}", what, excerpt(word)));
  return *value;
}

Index MarketParser::index(std::string_view& line, const char* what, Index limit) const {
  const Index value = integer(line, "an index");
  if (value < 1 || value > limit)
    refuse(fmt::format("the {} index {} is out of the range 1 to {}", what, value, limit));
  return value - 1;
}

double MarketParser::real(std::string_view& line) const {
  const std::string_view word = take_word(line);
  const auto value = parse_real(word);
  if (!value) {
    refuse(fmt::format("the value must be a number, not {}{}", excerpt(word),
                       word.find(',') < word.size() ? "; this format has decimal points" : ""));
  }
  return *value;
}

void MarketParser::require_end(std::string_view rest) const {
  rest = trimmed(rest);
  if (!rest.empty() && rest.front() != '%')
    refuse(fmt::format("{} is left over at the end of the line", excerpt(rest)));
}

}  // namespace recko::io
