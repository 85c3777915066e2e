#include "io/tables/table_columns.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "core/base/error.hpp"
#include "io/tables/table_fields.hpp"

namespace recko::io {
namespace {

using Heading = TextTable::Heading;

std::string in_words(const ColumnNames& names) {
  if (names.size() == 1) return "column " + names[0];
  return fmt::format("columns {} and {}", fmt::join(names.begin(), names.end() - 1, ", "),
                     names.back());
}

std::string line_of(const Heading& heading) {
  return excerpt(fmt::format("{}", fmt::join(heading.names, " ")));
}

bool has_words(const std::string& name) { return !words_of(name).empty(); }

/// Above a single column, "Crystal efficiency" is one name.
ColumnNames names_over(const TextTable& table, const Vocabulary& vocabulary, const Heading& line) {
  const std::string whole = fmt::format("{}", fmt::join(line.names, " "));
  return table.columns() == 1 && vocabulary.meaning(whole).kind ? ColumnNames{whole} : line.names;
}

/// How much a line above the rows looks like their heading.
struct Likeness {
  Index names = 0;
  Index known = 0;
  Index needed = 0;

  Likeness(const ColumnNames& line, const Vocabulary& vocabulary, const ColumnNames& wanted)
      : names(std::ssize(line)) {
    std::set<std::string_view> found;
    for (const std::string& name : line) {
      const ColumnKind* kind = vocabulary.meaning(name).kind;
      if (kind == nullptr) continue;
      ++known;
      if (std::ranges::count(wanted, kind->name) > 0) found.insert(kind->name);
    }
    needed = std::ssize(found);
  }
};

/// Whatever its words mean, a line with one for each column is no title.
bool has_shape_of_heading(const TextTable& table, const Heading& line) {
  const auto is_prose = [](const std::string& name) {
    return table::to_number(name) || name.ends_with(':') || name == "=";
  };
  return std::ssize(line.names) == table.columns() && std::ranges::none_of(line.names, is_prose) &&
         std::ranges::count_if(line.names, has_words) >= std::min<Index>(2, table.columns());
}

/// The line that names most of the needed columns, or else a last line with a heading's shape.
const Heading* find_heading(const TextTable& table, const Vocabulary& vocabulary,
                            const ColumnNames& needed) {
  const Heading *best = nullptr, *last = nullptr, *last_plain = nullptr;
  std::tuple<bool, bool, bool, Index> most{};
  for (const Heading& line : table.headings()) {
    if (std::ranges::none_of(line.names, has_words)) continue;
    last = &line;
    if (!line.remark) last_plain = &line;
    const Likeness like(names_over(table, vocabulary, line), vocabulary, needed);
    const bool fits = like.names == table.columns();
    const bool mostly = 2 * like.needed > std::ssize(needed) && (fits || like.needed > 1);
    if (!mostly && (like.names < 2 || like.known < like.names)) continue;
    const std::tuple merit(fits, like.needed == std::ssize(needed), !line.remark, like.known);
    if (merit < most) continue;
    best = &line;
    most = merit;
  }
  if (best != nullptr) return best;
  for (const Heading* line : {last_plain, last}) {
    if (line != nullptr && has_shape_of_heading(table, *line)) return line;
  }
  return nullptr;
}

/// The heading's names, with the row of units that may follow it.
ColumnNames names_with_units(const TextTable& table, ColumnNames names, const Heading* heading) {
  const Heading* end = table.headings().data() + table.headings().size();
  for (const Heading* line = heading + 1; line != end; ++line) {
    if (line->remark || std::ranges::none_of(line->names, has_words)) continue;
    if (line->names.size() != names.size())
      table.refuse(fmt::format("the line {} above is neither a row nor a unit for each column",
                               line_of(*line)));
    for (std::size_t i = 0; i < names.size(); ++i) {
      // The name may have its unit already.
      const auto unit = words_of(line->names[i]), own = words_of(names[i]);
      if (own.size() < unit.size() || !std::equal(unit.rbegin(), unit.rend(), own.rbegin()))
        names[i] += " " + line->names[i];
    }
  }
  return names;
}

/// A title such as "Positions in cm" may or may not speak of a column that gives no unit.
void refuse_stray_units(const TextTable& table, const Heading* heading,
                        const std::map<Quantity, std::string>& bare) {
  for (const Heading& line : table.headings()) {
    if (heading != nullptr && (&line == heading || (&line > heading && !line.remark))) continue;
    std::string before = " ";
    for (const std::string& name : line.names) {
      const bool alone = name == "m" || name.ends_with("(m)") || name.ends_with("[m]");
      for (const std::string& word : words_of(name)) {
        const bool in_use = (before[0] < '0' || before[0] > '9') &&
                            (word.size() > 1 || alone || before == "in" || before == "units");
        before = word;
        for (const auto& [quantity, column] : bare) {
          const auto unit = unit_named(quantity, word);
          if (!in_use || !unit || unit->times == unit->per) continue;
          table.refuse(fmt::format(
              "the line {} above speaks of {}, but the column {} gives no unit; put the units in "
              "a heading, as in {}_{}",
              line_of(line), word, column, column, word));
        }
      }
    }
  }
}

void check_other_column(const TextTable& table, const Vocabulary& vocabulary,
                        const Columns& columns, const std::string& name, Index place,
                        OtherColumns others) {
  const std::string& cell = table.text(place);
  const bool is_text = !cell.empty() && !table::to_number(cell) && !table::to_flag(cell);
  for (const ColumnKind* kind : vocabulary.resembling(name)) {
    if (columns.has(kind->name) || is_text) continue;
    const std::string units = units_of(kind->quantity);
    table.refuse(fmt::format("the column {} above is unknown; did you mean {}?{} If not, rename it",
                             excerpt(name), kind->name,
                             units.empty() ? "" : " Its unit may be " + units + "."));
  }
  // R and pandas number the rows in a first column with no name.
  if (others == OtherColumns::unused || (name.empty() && (place == 0 || cell.empty()))) return;
  ColumnNames all;
  for (const ColumnKind& kind : vocabulary.kinds()) all.push_back(kind.name);
  table.refuse(fmt::format("the column {} above is unknown; remove it, or name it as one of the {}",
                           excerpt(name), in_words(all)));
}

Columns columns_named(const TextTable& table, const Vocabulary& vocabulary,
                      const ColumnNames& names, const Heading* heading, OtherColumns others) {
  Columns columns;
  std::vector<Index> unknown;
  std::map<Quantity, std::string> bare;
  for (Index place = 0; place < std::ssize(names); ++place) {
    const auto [kind, unit, has_unit] = vocabulary.meaning(names[place]);
    if (kind == nullptr) {
      unknown.push_back(place);
    } else if (!unit) {
      table.refuse(fmt::format("the column {} above needs its unit, one of {}",
                               excerpt(names[place]), units_of(kind->quantity)));
    } else if (!columns.named.try_emplace(kind->name, Column{place, *unit, has_unit}).second) {
      table.refuse("two columns are named " + kind->name);
    } else if (!has_unit) {
      bare.emplace(kind->quantity, kind->name);
    }
  }
  for (const Index place : unknown)
    check_other_column(table, vocabulary, columns, names[place], place, others);
  refuse_stray_units(table, heading, bare);
  return columns;
}

}  // namespace

bool names_columns(const Path& path, const Vocabulary& vocabulary, const ColumnNames& needed) {
  const auto names_all = [&](const ColumnNames& names) {
    return Likeness(names, vocabulary, needed).needed == std::ssize(needed);
  };
  std::string head = text_start(InputFile(path), 1 << 14, true).text;
  std::ranges::replace(head, '\r', '\n');
  const auto may_name_all = [&](std::string_view line) {
    return std::ranges::any_of(std::string_view(",;\t "), [&](char separator) {
      ColumnNames names;
      table::cut(line.substr(std::min(line.size(), line.find_first_not_of("#%! "))), separator, 0,
                 names);
      return names_all(names);
    });
  };
  if (std::ranges::none_of(split(head, '\n'), may_name_all)) return false;
  try {
    const TextTable table(path);
    const Heading* heading = find_heading(table, vocabulary, needed);
    return heading != nullptr && names_all(heading->names);
  } catch (const Error&) {
    return true;  // Its reader will name the fault.
  }
}

std::optional<Columns> headed_columns(const TextTable& table, const Vocabulary& vocabulary,
                                      const ColumnNames& needed, OtherColumns others) {
  const Heading* heading = find_heading(table, vocabulary, needed);
  if (heading == nullptr) return std::nullopt;
  const ColumnNames names = names_over(table, vocabulary, *heading);
  const auto agrees = [&](const std::string& name, const std::string& usual) {
    const auto [kind, unit, has_unit] = vocabulary.meaning(name);
    return kind != nullptr && kind->name == usual && unit && unit->times == unit->per;
  };
  if (std::ssize(needed) == table.columns() && names.size() < needed.size() &&
      std::equal(names.begin(), names.end(), needed.begin(), agrees))
    return std::nullopt;
  if (std::ssize(names) != table.columns())
    table.refuse(fmt::format("it has {} fields, but the heading above has {}: {}", table.columns(),
                             names.size(), line_of(*heading)));
  Columns columns =
      columns_named(table, vocabulary, names_with_units(table, names, heading), heading, others);
  if (!std::ranges::all_of(needed, [&](const std::string& name) { return columns.has(name); }))
    table.refuse(
        fmt::format("the heading {} above needs the {}", line_of(*heading), in_words(needed)));
  return columns;
}

Columns required_columns(const TextTable& table, const Vocabulary& vocabulary,
                         const ColumnNames& needed, OtherColumns others) {
  if (auto columns = headed_columns(table, vocabulary, needed, others)) return std::move(*columns);
  table.refuse("it needs a heading above that names the " + in_words(needed));
}

Columns usual_columns(const TextTable& table, const Vocabulary& vocabulary,
                      const ColumnNames& names) {
  if (table.columns() < std::ssize(names))
    table.refuse(fmt::format("it has too few fields for the {}", in_words(names)));
  return columns_named(table, vocabulary, names, nullptr, OtherColumns::refused);
}

}  // namespace recko::io
