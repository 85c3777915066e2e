#include "io/crystal_map.hpp"

#include <map>

#include "core/base/error.hpp"
#include "io/text_table.hpp"

namespace recko::io {
namespace {

using Names = std::vector<std::string>;

/// Each heading, and the name that it stands for.
const std::map<std::string, std::string>& known_headings() {
  static const auto known = [] {
    std::map<std::string, std::string> all{{"index", "id"},     {"crystalid", "id"},
                                           {"det", "crystal"},  {"detector", "crystal"},
                                           {"block", "module"}, {"eff", "efficiency"}};
    for (const char* name : {"id", "ring", "crystal", "layer", "module", "x", "y", "z", "ux", "uy",
                             "uz", "width", "height", "depth", "efficiency", "dead"})
      all[name] = name;
    return all;
  }();
  return known;
}

std::string without_unit(const std::string& name) {
  return name.substr(0, name.size() - (name.ends_with("mm") || name.ends_with("cm") ? 2 : 0));
}

struct Column {
  Index place;
  double unit;  ///< In mm, for a length.
};
using Columns = std::map<std::string, Column>;

/// Columns with other names are passed over, unless they look like a slip of the pen.
Columns columns_named(const TextTable& table, const Names& headings) {
  Columns columns;
  for (Index place = 0; place < std::ssize(headings); ++place) {
    const std::string name = without_unit(headings[place]);
    const double unit = headings[place].ends_with("cm") ? 10 : 1;
    const auto found = known_headings().find(name);
    if (found != known_headings().end()) {
      if (!columns.try_emplace(found->second, Column{place, unit}).second)
        table.refuse("two columns above are named " + found->second);
      continue;
    }
    for (const auto& [other, meaning] : known_headings()) {
      if (other.size() > 3 && name.size() < 20 && edit_distance(name, other) == 1)
        table.refuse(fmt::format("the column {} above is unknown; did you mean {}?", name, other));
    }
  }
  return columns;
}

/// From the last heading that has one of `wanted`, if any does. Other lines may be titles or
/// remarks.
std::optional<Columns> headed_columns(const TextTable& table, const Names& wanted) {
  const auto is_known = [](const std::string& name) {
    return known_headings().contains(without_unit(name));
  };
  const auto is_wanted = [&](const std::string& name) {
    return is_known(name) &&
           std::ranges::count(wanted, known_headings().at(without_unit(name))) > 0;
  };
  for (auto names = table.headings().rbegin(); names != table.headings().rend(); ++names) {
    if (std::ranges::none_of(*names, is_wanted)) continue;
    if (std::ssize(*names) == table.columns()) return columns_named(table, *names);
    if (names->size() > 1 && std::ranges::all_of(*names, is_known))
      table.refuse(fmt::format("it has {} fields, but the heading above has {}", table.columns(),
                               names->size()));
  }
  return std::nullopt;
}

Columns find_columns(const TextTable& table) {
  if (const auto found = headed_columns(table, {"x", "y", "z"})) {
    const Columns& columns = *found;
    const auto count = [&](const Names& some) {
      return std::ranges::count_if(some,
                                   [&](const std::string& name) { return columns.contains(name); });
    };
    if (count({"x", "y", "z"}) != 3) table.refuse("the heading above needs the columns x, y and z");
    if (count({"ux", "uy", "uz"}) % 3 != 0)
      table.refuse("the heading above needs all of ux, uy and uz, or none");
    return columns;
  }
  const std::vector<Names> usual{{"x", "y", "z"},
                                 {"id", "x", "y", "z"},
                                 {"ring", "crystal", "x", "y", "z"},
                                 {"ring", "crystal", "layer", "x", "y", "z"}};
  const auto is_count = [&](Index column) {
    return table.real(column) >= 0 && table.real(column) == std::floor(table.real(column));
  };
  bool plausible = table.columns() >= 3 && table.columns() <= 6;
  for (Index column = 0; plausible && column < table.columns() - 3; ++column)
    plausible = is_count(column);
  if (!plausible) {
    table.refuse(
        fmt::format("these {} columns need a heading that names each, such as \"x y z ux uy uz\"; "
                    "only [id | ring crystal [layer]] x y z can do without",
                    table.columns()));
  }
  return columns_named(table, usual[table.columns() - 3]);
}

pet::Crystal crystal_in(const TextTable& table, const Columns& columns) {
  const auto real = [&](const char* name, double otherwise) {
    const auto found = columns.find(name);
    return found == columns.end() ? otherwise
                                  : found->second.unit * table.real(found->second.place);
  };
  const auto whole = [&](const char* name, Index otherwise, Index most) {
    const auto found = columns.find(name);
    return static_cast<std::int32_t>(
        found == columns.end() ? otherwise : table.integer(found->second.place, 0, most));
  };
  constexpr Index most = pet::max_crystals - 1;
  const pet::Crystal crystal{{real("x", 0), real("y", 0), real("z", 0)},
                             {real("ux", 0), real("uy", 0), real("uz", 0)},
                             real("width", 0),
                             real("height", 0),
                             real("depth", 0),
                             0,
                             whole("dead", 0, 1) == 1 ? 0 : real("efficiency", 1),
                             whole("ring", -1, most),
                             whole("crystal", -1, most),
                             whole("layer", 0, 255),
                             whole("module", -1, most)};
  if (!crystal.valid())
    table.refuse("sizes and efficiencies may not be negative, nor lengths over 1e6 mm");
  return crystal;
}

/// Gives the value that `read` makes of each row, in the order of the rows' ids if they have any.
template <class Read>
auto read_rows(TextTable& text, const Columns& columns, const Path& path, const Read& read) {
  // Without rings, a crystal's number is its id.
  const bool within =
      columns.contains("ring") || columns.contains("module") || columns.contains("layer");
  const auto id = columns.find(columns.contains("id") || within ? "id" : "crystal");
  std::vector<decltype(read())> values;
  std::vector<Index> ids;
  while (text.next()) {
    if (std::ssize(values) == pet::max_crystals)
      text.refuse(fmt::format("a scanner may have at most {} crystals", pet::max_crystals));
    values.push_back(read());
    if (id != columns.end()) ids.push_back(text.integer(id->second.place, 0, pet::max_crystals));
  }
  auto ordered = values;
  std::vector<bool> filled(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (ids[i] >= std::ssize(ids) || filled[ids[i]]) {
      fail(Status::data, "{}: the ids of {} crystals must run from 0 to {}, but {} is {}",
           path.string(), ids.size(), ids.size() - 1, ids[i],
           ids[i] >= std::ssize(ids) ? "among them" : "there twice");
    }
    ordered[ids[i]] = values[i];
    filled[ids[i]] = true;
  }
  return ordered;
}

}  // namespace

pet::CrystalTable read_crystal_map(const Path& path) {
  TextTable text(path);
  const Columns columns = find_columns(text);
  pet::CrystalTable table{
      read_rows(text, columns, path, [&] { return crystal_in(text, columns); })};
  if (table.size() < 2)
    fail(Status::data, "{}: a scanner needs at least two crystals", path.string());
  return table;
}

std::vector<float> read_efficiency_table(const Path& path) {
  TextTable text(path);
  if (const auto columns = headed_columns(text, {"efficiency", "id"})) {
    const auto own = columns->find("efficiency");
    if (own == columns->end()) text.refuse("the heading above needs the column efficiency");
    return read_rows(text, *columns, path,
                     [&] { return static_cast<float>(text.real(own->second.place)); });
  }
  std::vector<float> values;
  while (std::ssize(values) <= pet::max_crystals && text.next()) {
    for (Index column = 0; column < text.columns(); ++column)
      values.push_back(static_cast<float>(text.real(column)));
  }
  return values;
}

}  // namespace recko::io
