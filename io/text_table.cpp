#include "io/text_table.hpp"

#include <algorithm>
#include <cmath>
#include <locale>

#include "core/base/error.hpp"

namespace recko::io {
namespace {

constexpr std::size_t most_headings = 16;

/// A spreadsheet's ",#N/A," is no comment.
std::string_view without_comment(std::string_view line) {
  const std::size_t mark = line.find('#');
  const bool is_cell = mark != std::string_view::npos && mark > 0 &&
                       (line[mark - 1] == ',' || line[mark - 1] == ';');
  return is_cell ? line : trimmed(line.substr(0, mark));
}

char separator_of(std::string_view line) {
  if (line.find(';') != std::string_view::npos) return ';';
  // In "1,5 2,5" the commas are decimal: there is a space with no comma beside it.
  const auto has_gap = [](std::string_view field) {
    return field.find_first_of(" \t") != std::string_view::npos;
  };
  const auto fields = split(line, ',');
  const bool numbers = std::ranges::any_of(fields, [&](std::string_view field) {
    return has_gap(field) && parse_real(take_word(field));
  });
  return fields.size() > 1 && !numbers && line.find('\t') >= line.find(',') ? ',' : ' ';
}

std::optional<double> to_number(std::string field) {
  if (std::ranges::count(field, ',') == 1) std::ranges::replace(field, ',', '.');
  return parse_real(field);
}

/// A unit in brackets belongs to the name before it.
std::vector<std::string> to_headings(const std::vector<std::string>& fields) {
  std::vector<std::string> names;
  for (const std::string& field : fields) {
    if (names.empty() || !(field.starts_with('(') || field.starts_with('['))) names.emplace_back();
    std::ranges::copy_if(lower_case(field), std::back_inserter(names.back()),
                         [](char c) { return std::isalnum(c, std::locale::classic()); });
  }
  return names;
}

}  // namespace

TextTable::TextTable(const Path& path, Index least_numbers) : file_(path), lines_(file_) {
  while (const auto line = lines_.next()) {
    const std::string_view data = without_comment(*line);
    const std::string_view text =
        data.empty() ? trimmed(line->substr(std::min(line->find_first_not_of('#'), line->size())))
                     : data;
    if (text.empty()) continue;
    separator_ = separator_of(text);
    cut(text);
    const auto numbers = std::ranges::count_if(
        fields_, [](const std::string& field) { return to_number(field).has_value(); });
    waiting_ =
        !data.empty() && numbers > 0 && 2 * numbers + (to_number(fields_[0]) ? 1 : 0) > columns();
    if (least_numbers > 0) waiting_ = waiting_ && numbers >= least_numbers && to_number(fields_[0]);
    if (waiting_) return;
    if (headings_.size() == most_headings) headings_.erase(headings_.begin());
    headings_.push_back(to_headings(fields_));
  }
  fail(Status::data, "{}: it has no rows of numbers", file_.name());
}

void TextTable::cut(std::string_view line) {
  fields_.clear();
  const auto add = [&](std::string_view field) {
    const bool quoted = field.size() > 1 && field.starts_with('"') && field.ends_with('"');
    fields_.emplace_back(quoted ? trimmed(field.substr(1, field.size() - 2)) : field);
  };
  if (separator_ == ' ') {
    while (!line.empty()) add(take_word(line));
    return;
  }
  for (const std::string_view field : split(line, separator_)) add(field);
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
}

bool TextTable::next() {
  if (std::exchange(waiting_, false)) return true;
  const Index expected = columns();
  while (const auto line = lines_.next()) {
    cut(without_comment(*line));
    if (fields_.empty()) continue;
    if (columns() != expected)
      refuse(fmt::format("it has {} fields, but the rows above have {}", columns(), expected));
    return true;
  }
  return false;
}

double TextTable::real(Index column) const {
  const auto value = to_number(fields_[column]);
  if (!value || !std::isfinite(*value))
    refuse(fmt::format("field {} must be a number, not {}", column + 1, excerpt(fields_[column])));
  return *value;
}

Index TextTable::integer(Index column, Index least, Index most) const {
  const double value = real(column);
  if (value != std::floor(value) || value < static_cast<double>(least) ||
      value > static_cast<double>(most)) {
    refuse(fmt::format("field {} must be a whole number from {} to {}, not {}", column + 1, least,
                       most, excerpt(fields_[column])));
  }
  return static_cast<Index>(value);
}

void TextTable::refuse(const std::string& cause) const {
  fail(Status::data, "{}:{}: {}", file_.name(), lines_.number(), cause);
}

}  // namespace recko::io
