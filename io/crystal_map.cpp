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

struct Column {
  Index place;
  double unit;  ///< In mm, for a length.
};
using Columns = std::map<std::string, Column>;

/// Columns with other names are passed over, unless they look like a slip of the pen.
Columns columns_named(const TextTable& table, const Names& headings) {
  Columns columns;
  for (Index place = 0; place < std::ssize(headings); ++place) {
    std::string name = headings[place];
    const double unit = name.ends_with("cm") ? 10 : 1;
    if (name.ends_with("mm") || name.ends_with("cm")) name.resize(name.size() - 2);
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

Columns find_columns(const TextTable& table) {
  const auto names_x = [](const Names& names) {
    return std::ranges::any_of(names, [](const std::string& name) {
      return name == "x" || name == "xmm" || name == "xcm";
    });
  };
  for (auto names = table.headings().rbegin(); names != table.headings().rend(); ++names) {
    if (std::ssize(*names) != table.columns() || !names_x(*names)) continue;
    Columns columns = columns_named(table, *names);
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

std::vector<pet::Crystal> in_order_of(const std::vector<Index>& ids,
                                      const std::vector<pet::Crystal>& crystals, const Path& path) {
  std::vector<pet::Crystal> ordered(crystals.size());
  std::vector<bool> filled(crystals.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (ids[i] >= std::ssize(ids) || filled[ids[i]]) {
      fail(Status::data, "{}: the ids of {} crystals must run from 0 to {}, but {} is {}",
           path.string(), ids.size(), ids.size() - 1, ids[i],
           ids[i] >= std::ssize(ids) ? "among them" : "there twice");
    }
    ordered[ids[i]] = crystals[i];
    filled[ids[i]] = true;
  }
  return ordered;
}

}  // namespace

pet::CrystalTable read_crystal_map(const Path& path) {
  TextTable text(path);
  const Columns columns = find_columns(text);
  // Without rings, a crystal's number is its id.
  const auto id = columns.find(columns.contains("id") || columns.contains("ring") ||
                                       columns.contains("module") || columns.contains("layer")
                                   ? "id"
                                   : "crystal");
  pet::CrystalTable table;
  std::vector<Index> ids;
  while (text.next()) {
    if (table.size() == pet::max_crystals)
      text.refuse(fmt::format("a scanner may have at most {} crystals", pet::max_crystals));
    table.crystals.push_back(crystal_in(text, columns));
    if (id != columns.end()) ids.push_back(text.integer(id->second.place, 0, pet::max_crystals));
  }
  if (!ids.empty()) table.crystals = in_order_of(ids, table.crystals, path);
  if (table.size() < 2)
    fail(Status::data, "{}: a scanner needs at least two crystals", path.string());
  return table;
}

std::vector<float> read_efficiency_table(const Path& path) {
  TextTable text(path);
  Index only = -1;
  for (const Names& names : text.headings()) {
    const auto found = std::ranges::find_if(
        names, [](const std::string& name) { return name == "efficiency" || name == "eff"; });
    if (std::ssize(names) == text.columns() && found != names.end()) only = found - names.begin();
  }
  std::vector<float> values;
  while (text.next()) {
    for (Index column = 0; column < text.columns(); ++column) {
      if (only < 0 || column == only) values.push_back(static_cast<float>(text.real(column)));
    }
    if (std::ssize(values) > pet::max_crystals)
      text.refuse(fmt::format("a scanner may have at most {} crystals", pet::max_crystals));
  }
  return values;
}

}  // namespace recko::io
