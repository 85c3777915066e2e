#include "io/pet/scanners/crystal_map.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/base/error.hpp"
#include "io/pet/events/event_formats.hpp"
#include "io/tables/table_columns.hpp"

namespace recko::io {
namespace {

const Vocabulary& crystal_vocabulary() {
  static const Vocabulary known = [] {
    using enum Quantity;
    std::vector<ColumnKind> kinds{
        {"id", label, "index, crystalid"},
        {"ring", label},
        {"crystal", label, "det, detector"},
        {"layer", label},
        {"module", label, "block"},
        {"efficiency", fraction, "|crystal|detector|relative|rel eff|efficiency|efficiencies"},
        {"dead", plain, "isdead"}};
    for (const std::string axis : {"x", "y", "z"}) {
      kinds.push_back(position_column(axis));
      kinds.push_back({"u" + axis, plain, "n|dir|direction|normal|orientation " + axis});
    }
    for (const std::string size : {"width", "height", "depth"})
      kinds.push_back({size, length, "crystal" + size});
    return Vocabulary(std::move(kinds));
  }();
  return known;
}

Columns find_columns(const TextTable& table) {
  if (const auto found = headed_columns(table, crystal_vocabulary(), {"x", "y", "z"})) {
    if (found->has("ux") != found->has("uy") || found->has("ux") != found->has("uz"))
      table.refuse("the heading above needs all of ux, uy and uz, or none");
    return *found;
  }
  const std::vector<ColumnNames> usual{{"x", "y", "z"},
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
  return usual_columns(table, crystal_vocabulary(), usual[table.columns() - 3]);
}

pet::Crystal crystal_in(const TextTable& table, const Columns& columns) {
  const auto real = [&](const char* name, double otherwise) {
    const Column column = columns[name];
    return column ? column.real(table) : otherwise;
  };
  const auto whole = [&](const char* name, Index otherwise, Index most) {
    const Column column = columns[name];
    return static_cast<std::int32_t>(column ? table.integer(column.place, 0, most) : otherwise);
  };
  const bool dead = columns.has("dead") && table.flag(columns["dead"].place);
  constexpr Index most = pet::max_crystals - 1;
  const pet::Crystal crystal{{real("x", 0), real("y", 0), real("z", 0)},
                             {real("ux", 0), real("uy", 0), real("uz", 0)},
                             real("width", 0),
                             real("height", 0),
                             real("depth", 0),
                             0,
                             dead ? 0 : real("efficiency", 1),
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
  const bool within = columns.has("ring") || columns.has("module") || columns.has("layer");
  const Column id = columns[columns.has("id") || within ? "id" : "crystal"];
  std::vector<decltype(read())> values;
  std::vector<Index> ids;
  while (text.next()) {
    if (std::ssize(values) == pet::max_crystals)
      text.refuse(fmt::format("a scanner may have at most {} crystals", pet::max_crystals));
    values.push_back(read());
    if (id) ids.push_back(text.integer(id.place, 0, pet::max_crystals));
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

/// For rows that name their crystals as the scanner's table does.
std::vector<float> named_efficiencies(TextTable& text, const Columns& columns, const Path& path,
                                      const pet::CrystalFinder& finder) {
  std::map<Index, float> found;
  read_rows(text, columns, path, [&] {
    const auto label = [&](const char* name) {
      return columns[name] ? text.integer(columns[name].place, 0, pet::max_crystals - 1) : 0;
    };
    const Index place = finder.find(label("ring"), label("crystal"), label("layer"));
    if (place < 0 || !found.try_emplace(place, columns["efficiency"].real(text)).second) {
      text.refuse(fmt::format("crystal {} of ring {} is {}", label("crystal"), label("ring"),
                              place < 0 ? "not in the scanner" : "listed twice"));
    }
    return place;
  });
  std::vector<float> values(found.size());
  std::ranges::transform(found, values.begin(), [](const auto& entry) { return entry.second; });
  return values;
}

std::vector<float> headed_efficiencies(TextTable& text, const Columns& columns, const Path& path,
                                       const pet::CrystalTable& scanner) {
  const bool layered =
      std::ranges::any_of(scanner.crystals, [](const auto& c) { return c.layer > 0; });
  if (columns.has("ring") && columns.has("crystal") && !columns.has("id") &&
      !columns.has("module") && (columns.has("layer") || !layered)) {
    const pet::CrystalFinder finder(scanner);
    if (!finder.empty() && finder.twins()[0] < 0)
      return named_efficiencies(text, columns, path, finder);
  }
  const bool in_turn = !columns.has("id") && !columns.has("x");
  std::array<double, 4> before{-1, -1, -1, -1};
  return read_rows(text, columns, path, [&] {
    const auto label = [&](const char* name) {
      return columns[name] ? columns[name].real(text) : 0;
    };
    const std::array now{label("ring"), label("module"), label("layer"), label("crystal")};
    const bool grouped = columns.has("ring") || columns.has("module") || columns.has("layer");
    const bool same_group = std::equal(now.begin(), now.end() - 1, before.begin());
    if (in_turn && grouped && (now[0] < before[0] || (same_group && now[3] < before[3])))
      text.refuse("the rows must be in the order of their rings and crystals, or have a column id");
    before = now;
    return static_cast<float>(columns["efficiency"].real(text));
  });
}

std::vector<float> bare_efficiencies(TextTable& text) {
  std::vector<float> values;
  while (std::ssize(values) <= pet::max_crystals && text.next()) {
    for (Index column = 0; column < text.columns(); ++column)
      values.push_back(static_cast<float>(text.real(column)));
  }
  return values;
}

/// Whether they are 0, 1, 2, ... or 1, 2, 3, ... in any order.
bool are_ids(std::vector<float> values) {
  std::ranges::sort(values);
  return values.size() > 2 && (values[0] == 0 || values[0] == 1) &&
         std::ranges::adjacent_find(values, [](float a, float b) { return b != a + 1; }) ==
             values.end();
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

std::vector<float> read_efficiency_table(const Path& path, const pet::CrystalTable& scanner) {
  TextTable text(path);
  const auto columns = headed_columns(text, crystal_vocabulary(), {"efficiency"});
  auto values =
      columns ? headed_efficiencies(text, *columns, path, scanner) : bare_efficiencies(text);
  if (values.empty() || are_ids(values))
    fail(Status::data, "{}: it has no efficiencies, only the crystals' numbers or a summary",
         path.string());
  return values;
}

// Given as events, such a table is told what its heading lacks.
extern const Format crystal_map_format{
    .name = "table of crystals",
    .content = Content::scanner,
    .endings = ".txt .csv .tsv",
    .read_events = [](auto& in, auto*, auto&) { return read_event_table(in.path); },
    .read_geometry = [](auto& path) { return pet::Geometry(read_crystal_map(path)); }};

bool is_efficiency_table(const Path& path) {
  return names_columns(path, crystal_vocabulary(), {"efficiency"}) &&
         !names_columns(path, crystal_vocabulary(), {"x", "y", "z"});
}

}  // namespace recko::io
