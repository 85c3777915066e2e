#include "io/tables/table_fields.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace recko::io::table {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;
constexpr int most_lines_in_row = 100;

bool is_separator(char c) { return c == ',' || c == ';' || c == '\t'; }

/// The quote that ends the field which opens at `start`. Two quotes stand for one.
std::size_t closing_quote(std::string_view line, std::size_t start) {
  std::size_t at = line.find('"', start + 1);
  while (at != nowhere && line.substr(at + 1).starts_with('"')) at = line.find('"', at + 2);
  return at;
}

struct Extent {
  std::size_t comment = nowhere;
  bool open_quote = false;
};

/// What a spreadsheet leaves in a cell whose formula failed, in English or German.
bool starts_with_error(std::string_view text) {
  constexpr std::array errors{"#N/A",   "#DIV/0!", "#VALUE!", "#REF!",  "#NAME?",
                              "#NUM!",  "#NULL!",  "#SPILL!", "#CALC!", "#NV",
                              "#WERT!", "#BEZUG!", "#ZAHL!"};
  return std::ranges::find(errors, text.substr(0, text.find_first_of(",;\t \r"))) != errors.end();
}

Extent extent_of(std::string_view line) {
  const std::size_t last_separator = line.find_last_of(",;\t");
  std::size_t word = 0;  // Where the last word started.
  char before = '\t';    // The last character that was not a space.
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '"' && (is_separator(before) || line[at - 1] == ' ')) {
      const std::size_t end = closing_quote(line, at);
      if (end == nowhere && is_separator(before)) return {nowhere, true};
      if (end != nowhere) at = end;
    } else if (c == '#' && !starts_with_error(line.substr(at, 12))) {
      const bool starts_cell = at > 0 && (line[at - 1] == ',' || line[at - 1] == ';');
      const bool within_text =
          !is_separator(before) && last_separator != nowhere && last_separator > at &&
          line[at + 1] != ' ' &&
          !parse_real(trimmed(line.substr(word, std::min<std::size_t>(at - word, 64))));
      if (!starts_cell && !within_text) return {at, false};
    }
    if (c == ' ') continue;
    if (is_separator(before) || line[at - 1] == ' ') word = at;
    before = c;
  }
  return {};
}

void cut_at(std::string_view line, char separator, Fields& fields) {
  fields.clear();
  const auto blank = [&](char c) {
    return (c == ' ' || (c >= '\t' && c <= '\r')) && (c != separator || separator == ' ');
  };
  const auto ends_field = [&](char c) { return separator == ' ' ? blank(c) : c == separator; };
  for (std::size_t at = 0; at <= line.size(); ++at) {
    while (at < line.size() && blank(line[at])) ++at;
    if (at >= line.size() && separator == ' ') return;
    const std::size_t quote = line.substr(at).starts_with('"') ? closing_quote(line, at) : nowhere;
    std::size_t end = quote != nowhere ? quote : at;
    while (end < line.size() && !ends_field(line[end])) ++end;
    const std::string_view field = trimmed(line.substr(at, end - at));
    const bool quoted = quote != nowhere && field.size() == quote - at + 1;
    std::string& text = fields.emplace_back();
    if (quoted) {
      const std::string_view inner = trimmed(field.substr(1, field.size() - 2));
      for (std::size_t i = 0; i < inner.size(); i += inner[i] == '"' ? 2 : 1) text += inner[i];
    } else {
      text = field;
    }
    at = end;
  }
}

void drop_empty_end(Fields& fields, Index expected) {
  while (std::ssize(fields) > expected && fields.back().empty()) fields.pop_back();
}

bool is_run_of_numbers(std::string_view field) {
  return to_number(take_word(field)) && to_number(take_word(field));
}

}  // namespace

std::optional<std::string_view> next_record(LineReader& lines, std::string& joined) {
  auto line = lines.next_untrimmed();
  if (!line || line->find('"') == nowhere || !extent_of(*line).open_quote) return line;
  joined = *line;
  const Index first = lines.number();
  do {
    line = lines.next_untrimmed();
    if (!line || lines.number() - first > most_lines_in_row || std::ssize(joined) > longest_line)
      lines.refuse(first, "a quote opens a field here, and none closes it");
    joined.append(" ").append(*line);
  } while (extent_of(joined).open_quote);
  return joined;
}

std::string_view without_comment(std::string_view line) {
  return line.find('#') == nowhere ? line : line.substr(0, extent_of(line).comment);
}

void cut(std::string_view line, char separator, Index expected, Fields& fields) {
  cut_at(line, separator, fields);
  if (separator != ' ') return drop_empty_end(fields, expected);
  const bool fits = std::ssize(fields) == expected;
  if (line.find('\t') == nowhere || (fits && line.find(' ') == nowhere)) return;
  Fields cells;
  cut_at(line, '\t', cells);
  drop_empty_end(cells, expected);
  if (std::ssize(cells) == expected && std::ranges::none_of(cells, is_run_of_numbers))
    fields = std::move(cells);
}

std::optional<double> to_number(std::string_view field) {
  if (const auto value = parse_real(field)) return value;
  // A comma at either end stands beside an empty cell.
  if (field.starts_with(',') || field.ends_with(',')) return std::nullopt;
  constexpr std::string_view minus_sign = "\xe2\x88\x92";
  std::string plain(field);
  if (plain.starts_with(minus_sign)) plain.replace(0, minus_sign.size(), 1, '-');
  std::ranges::replace(plain, ',', '.');
  return parse_real(plain);
}

std::optional<bool> to_flag(std::string_view field) {
  const std::string word = lower_case(field);
  if (word == "true" || word == "yes") return true;
  return word == "false" || word == "no" ? std::optional(false) : std::nullopt;
}

const std::string* summary_label(const Fields& fields) {
  constexpr auto labels = std::to_array<std::string_view>(
      {"total", "totals", "subtotal", "grand total", "sum", "mean", "average", "avg", "median",
       "min", "minimum", "max", "maximum", "std", "stdev", "count"});
  bool leads = true;
  for (const std::string& field : fields) {
    if (field.empty()) continue;
    const bool may_go_on = std::exchange(leads, false);  // As in "Total of ring 3".
    if (field[0] < 'A') continue;
    const std::string text = lower_case(field);
    for (const std::string_view label : labels) {
      if (!text.starts_with(label)) continue;
      const std::string_view rest = std::string_view(text).substr(label.size());
      if (rest.empty() || rest == ":" || (may_go_on && (rest[0] == ' ' || rest[0] == ':')))
        return &field;
    }
  }
  return nullptr;
}

}  // namespace recko::io::table
