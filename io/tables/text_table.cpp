#include "io/tables/text_table.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "io/tables/table_fields.hpp"

namespace recko::io {
namespace {

using table::Fields;

constexpr std::size_t longest_heading = std::size_t{1} << 14U;
constexpr std::size_t longest_preamble = std::size_t{1} << 20U;
constexpr Index most_lines_above = 10000;

/// Where blanks separate, a unit in brackets belongs to the name before it.
Fields names_in(std::string_view line, char separator, Index expected = 0) {
  Fields fields;
  table::cut(line, separator, separator == ' ' ? 0 : expected, fields);
  if (separator != ' ' && separator != '\t') return fields;
  Fields names;
  bool open = false;
  for (const std::string& field : fields) {
    const bool opens = field.find_first_of("([") == 0;
    if (open || (opens && !names.empty() && names.back().find_first_of("([") == field.npos))
      names.back().append(" ").append(field);
    else
      names.push_back(field);
    open = (open || opens) && field.find_first_of(")]") == field.npos;
  }
  return names;
}

/// The names of a heading, cut so that there are `columns` if any separator does that.
Fields to_heading(std::string_view line, char separator, Index columns) {
  for (const std::string_view label : {"columns:", "fields:", "format:"}) {
    if (lower_case(line.substr(0, label.size())) == label) line.remove_prefix(label.size());
  }
  for (const char mark : {separator, ';', ',', '\t', ' '}) {
    Fields names = names_in(line, mark, columns);
    if (std::ssize(names) == columns && (columns > 1 || mark == separator)) return names;
  }
  if (line.find(';') != std::string_view::npos) return names_in(line, ';');
  return names_in(line, line.find(',') < line.find('\t') ? ',' : ' ');
}

/// One way to read a line as a table's first row.
struct Reading {
  char separator = ' ';
  Index columns = 0;
  Index numbers = 0;
  Index words = 0;
  bool leads = false;  ///< Whether a number comes first.
  bool is_row = false;
  bool under_heading = false;

  Reading() = default;

  Reading(std::string_view line, char mark, std::string_view above) : separator(mark) {
    // Tabs that only line a heading up leave empty fields, and do not count.
    Fields names = names_in(above, mark == ' ' ? '\t' : mark);
    const bool by_tabs = names.size() > 1 && std::count(names.begin() + 1, names.end(), "") == 0;
    if (mark == ' ' && !by_tabs) names = names_in(above, ' ');
    Fields fields;
    table::cut(line, mark, std::ssize(names), fields);
    for (const std::string& field : fields) {
      if (!field.empty()) ++(table::to_number(field) ? numbers : words);
    }
    columns = std::ssize(fields);
    under_heading = numbers > 0 && fields.size() == names.size();
    leads = numbers > 0 && table::to_number(fields[0]);
    is_row = numbers > 0 && (numbers + (leads ? 1 : 0) > words ||
                             (under_heading && numbers > 1 && (mark != ' ' || by_tabs)));
  }
};

/// "1,5 2,5" and "1,5;2,5" have as many numbers with decimal commas as without; the former wins.
Reading best_reading(std::string_view line, std::string_view above) {
  Reading best;
  for (const char mark : {' ', ';', ','}) {
    if (mark != ' ' && line.find(mark) == std::string_view::npos) continue;
    const Reading other(line, mark, above);
    const auto merit = [](const Reading& r) {
      // Blanks leave the marks of "1, 2" and "1 ; 2" as words.
      return std::tuple(r.is_row, r.under_heading && r.words == 0, r.numbers, -r.words);
    };
    if (mark == ' ' || merit(other) > merit(best)) best = other;
  }
  return best;
}

/// As in 1,234 and -12,000, but not in 0,125 or 1,25.
bool may_mark_thousands(std::string_view number) {
  number.remove_prefix(number.find_first_of("0123456789,"));
  const std::size_t comma = number.find(',');
  return comma <= 3 && number[0] != '0' && number.size() == comma + 4;
}

struct TableStart {
  Index line = 0;  ///< The last line of the first row.
  Reading row;
  std::vector<std::pair<std::string, bool>> above;  ///< Each line, and whether it is a remark.
};

/// A line of numbers and words is a title if the next line has words alone.
TableStart find_first_row(const InputFile& file, Index least_numbers) {
  LineReader lines(file);
  TableStart start;
  std::string joined;
  std::string doubtful;
  std::size_t passed = 0;
  const auto add_heading = [&](std::string_view text) {
    const std::size_t first = text.find_first_not_of("#%! \t");
    if (first == std::string_view::npos || text.size() > longest_heading) return;
    const bool remark = !trimmed(text.substr(0, first)).empty();
    start.above.emplace_back(remark ? text.substr(first) : text, remark);
  };
  while (const auto line = table::next_record(lines, joined)) {
    const std::string_view data = table::without_comment(*line);
    if (data.find_first_not_of(" \t,;") != std::string_view::npos) {
      Reading row = best_reading(data, start.above.empty() ? "" : start.above.back().first);
      const bool in_columns = row.leads || row.under_heading || row.separator != ' ';
      if (least_numbers > 0) row.is_row = row.is_row && in_columns && row.numbers >= least_numbers;
      if (start.line > 0 && (row.numbers > 0 || start.row.under_heading)) return start;
      if (start.line > 0) add_heading(doubtful);
      start.line = row.is_row ? lines.number() : 0;
      start.row = row;
      if (row.is_row && row.words == 0) return start;
      row.is_row ? void(doubtful = data) : add_heading(data);
    } else if (start.line == 0 && trimmed(data).empty()) {
      add_heading(trimmed(*line));
    }
    if (start.line > 0) continue;
    passed += line->size() + 1;
    if (passed > longest_preamble || lines.number() > most_lines_above)
      fail(Status::data, "{}: it has no rows of numbers in its first 1 MB or 10,000 lines",
           file.name());
  }
  if (start.line == 0) fail(Status::data, "{}: it has no rows of numbers", file.name());
  return start;
}

}  // namespace

TextTable::TextTable(const Path& path, Index least_numbers) : file_(path), lines_(file_) {
  const TableStart start = find_first_row(file_, least_numbers);
  separator_ = start.row.separator;
  for (const auto& [line, remark] : start.above)
    headings_.push_back({to_heading(line, separator_, start.row.columns), remark});
  std::string_view row;
  while (lines_.number() < start.line) {
    const auto line = table::next_record(lines_, joined_);
    if (!line) refuse("the file changed while it was read");
    row = *line;
  }
  table::cut(table::without_comment(row), separator_, start.row.columns, fields_);
  waiting_ = true;
}

bool TextTable::next() {
  const Index expected = columns();
  std::string summary;
  const auto advance = [&] {
    const auto line = table::next_record(lines_, joined_);
    if (line) table::cut(table::without_comment(*line), separator_, expected, fields_);
    return line.has_value();
  };
  while (std::exchange(waiting_, false) || advance()) {
    if (std::ranges::all_of(fields_, &std::string::empty)) continue;
    if (const std::string* label = table::summary_label(fields_)) {
      summary = fmt::format("{} in line {}", excerpt(*label), line());
      continue;
    }
    const Index found = columns();
    fields_.resize(expected);
    if (!summary.empty())
      refuse(summary + " marks a summary, which may only end a table; remove or reword it");
    if (found != expected)
      refuse(fmt::format("it has {} fields, but the rows above have {}", found, expected));
    return true;
  }
  fields_.assign(expected, "");
  if (!doubt_.empty()) {
    refuse(
        fmt::format("the comma of {}, like all others, may mark thousands; use decimal points "
                    "and no other marks",
                    doubt_));
  }
  return false;
}

double TextTable::real(Index column) const {
  const std::string& field = fields_[column];
  const auto value = table::to_number(field);
  if (!value || !std::isfinite(*value)) {
    const bool grouped =
        field.find_first_of("., '\xa0") != field.find_last_of("., '\xa0") &&
        std::ranges::count_if(field, [](char c) { return c >= '0' && c <= '9'; }) > 3;
    refuse(fmt::format("field {} must be a number{}, not {}", column + 1,
                       grouped ? " with no marks between its thousands" : "", excerpt(field)));
  }
  const auto mark = std::ranges::find_if(field, [](char c) { return c == '.' || c == ','; });
  if (mark != field.end() && *mark == ',' && separator_ != ';') {
    if (!may_mark_thousands(field))
      doubt_.clear();
    else if (decimal_ == '\0')
      doubt_ = fmt::format("{} in line {}", excerpt(field), line());
  }
  if (mark != field.end() && std::exchange(decimal_, *mark) == (*mark == '.' ? ',' : '.')) {
    refuse(fmt::format(
        "field {} is {}, but numbers before it have a {}; one of the two may mark thousands, so "
        "use one decimal mark and no others",
        column + 1, excerpt(field), *mark == '.' ? "comma" : "point"));
  }
  return *value;
}

Index TextTable::integer(Index column, Index least, Index most) const {
  // Past 2^53 a double would round, so plain digits go their own way.
  std::optional<Index> value = parse_integer(fields_[column]);
  if (!value) {
    const double number = real(column);
    if (number == std::floor(number) && std::abs(number) < 0x1p63)
      value = static_cast<Index>(number);
  }
  if (!value || *value < least || *value > most) {
    refuse(fmt::format("field {} must be a whole number from {} to {}, not {}", column + 1, least,
                       most, excerpt(fields_[column])));
  }
  return *value;
}

bool TextTable::flag(Index column) const {
  if (const auto word = table::to_flag(fields_[column])) return *word;
  const auto number = table::to_number(fields_[column]);
  if (number != 0.0 && number != 1.0) {
    refuse(fmt::format("field {} must be 0, 1, TRUE or FALSE, not {}", column + 1,
                       excerpt(fields_[column])));
  }
  return number == 1.0;
}

void TextTable::refuse(const std::string& cause) const { lines_.refuse(lines_.number(), cause); }

}  // namespace recko::io
