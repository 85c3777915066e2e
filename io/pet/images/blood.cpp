#include "io/pet/images/blood.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "core/base/error.hpp"
#include "io/pet/images/sidecar.hpp"
#include "io/tables/table_columns.hpp"

namespace recko::io {
namespace {

constexpr const char* plasma_name = "plasma_radioactivity";
constexpr const char* parent_name = "metabolite_parent_fraction";

const Vocabulary& blood_columns() {
  static const Vocabulary known(
      {{"time", Quantity::clock, "t, sample|sampling|mid time"},
       {plasma_name, Quantity::activity,
        "plasma |activity|concentration|conc, cp, aif, input |function"},
       {"whole_blood_radioactivity", Quantity::activity, "|whole blood |activity"},
       {parent_name, Quantity::fraction, "parent |fraction"}});
  return known;
}

/// The column, with the unit that PET-BIDS' sidecar gives it.
Column with_sidecar_unit(const Path& table, const char* name, Quantity quantity, Column column) {
  const Path path = Path(table).replace_extension(".json");
  if (path == table || !is_present(path)) return column;
  const auto fields = nlohmann::json::parse(read_bids(path));
  if (!fields.contains(name) || !fields[name].contains("Units")) return column;
  const auto& given = fields[name]["Units"];
  const std::string text = given.is_string() ? given.get<std::string>() : given.dump();
  const auto unit = unit_named(quantity, fmt::format("{}", fmt::join(words_of(text), "")));
  if (!unit)
    fail(Status::data, "{}: the unit {} of {} is unknown; it may be {}", path.string(),
         excerpt(text), name, units_of(quantity));
  if (column.has_unit && unit->times != column.unit.times)
    fail(Status::data, "{}: it gives {} another unit than the table does", path.string(), name);
  return {column.place, *unit, true};
}

bool is_measured(const TextTable& table, const Column& column) {
  if (!column) return false;
  const std::string cell = lower_case(table.text(column.place));
  return !cell.empty() && cell != "n/a" && cell != "na" && cell != "#n/a";
}

}  // namespace

Blood read_blood(const Path& path) {
  TextTable table(path);
  const Columns columns = required_columns(table, blood_columns(), {"time", plasma_name});
  const Column time = with_sidecar_unit(path, "time", Quantity::clock, columns["time"]);
  const Column plasma =
      with_sidecar_unit(path, plasma_name, Quantity::activity, columns[plasma_name]);
  const Column parent = columns[parent_name];
  std::map<double, double> samples;
  std::map<double, double> fractions;
  while (table.next()) {
    const double seconds = time.real(table);
    const auto add = [&](std::map<double, double>& to, double value) {
      if (!(std::abs(seconds) < 1e12 && std::abs(value) < 1e20))
        table.refuse("a value is too large");
      if (to.try_emplace(seconds, value).first->second != value)
        table.refuse("this time is listed twice, with different values");
    };
    // A count less its background may be a little under 0.
    if (is_measured(table, plasma)) add(samples, std::max(0.0, plasma.real(table)));
    if (!is_measured(table, parent)) continue;
    if (parent.real(table) < 0 || parent.real(table) > 1.05)
      table.refuse("the parent fraction must be from 0 to 1, unless its heading says %");
    add(fractions, parent.real(table));
  }
  if (samples.size() < 3) fail(Status::data, "{}: it has under 3 samples of plasma", path.string());
  Blood blood{{}, plasma.has_unit, !fractions.empty()};
  // The tracer is whole at first. The product of the two is sampled wherever either is.
  fractions.try_emplace(std::min(0.0, samples.begin()->first), 1);
  pet::InputCurve whole;
  pet::InputCurve share;
  for (const auto& [seconds, value] : samples) whole.add(seconds, value);
  for (const auto& [seconds, value] : fractions) {
    share.add(seconds, value);
    if (seconds > whole.time_s.front() && seconds < whole.time_s.back())
      samples.try_emplace(seconds, whole.at(seconds));
  }
  for (const auto& [seconds, value] : samples) blood.plasma.add(seconds, value * share.at(seconds));
  return blood;
}

bool is_blood_table(const Path& path) {
  return names_columns(path, blood_columns(), {"time", plasma_name});
}

}  // namespace recko::io
