#include "io/pet/motion/signal_file.hpp"

#include <set>

#include "io/tables/table_columns.hpp"

namespace recko::io {
namespace {

const Vocabulary& signal_columns() {
  static const Vocabulary known(
      {{"time", Quantity::clock, "t, timestamp"},
       {"signal", Quantity::plain,
        "|resp|respiratory|breathing signal|amplitude|trace|value |mm|cm|v|mv|au, "
        "resp|respiratory|respiration|breathing"},
       {"gate", Quantity::label}});
  return known;
}

const Vocabulary& trigger_columns() {
  static const Vocabulary known(
      {{"time", Quantity::clock, "t, timestamp, onset, trigger|peak|rwave |time"}});
  return known;
}

double time_in(const TextTable& table, const Column& column) {
  if (!(std::abs(column.real(table)) < 1e12)) table.refuse("its time is too large");
  return column.real(table);
}

}  // namespace

GatingSignal read_signal(const Path& path) {
  TextTable table(path);
  auto columns = headed_columns(table, signal_columns(), {"time"});
  if (!columns) columns = usual_columns(table, signal_columns(), {"time", "signal"});
  if (columns->has("signal") == columns->has("gate"))
    table.refuse("the heading above must name one column as signal, or else one as gate");
  GatingSignal result{{}, columns->has("gate")};
  std::map<double, double> samples;
  while (table.next()) {
    const double value =
        result.names_gates ? static_cast<double>(table.integer((*columns)["gate"].place, -1, 1000))
                           : (*columns)["signal"].real(table);
    if (!(std::abs(value) < 1e30)) table.refuse("its signal is too large");
    if (samples.try_emplace(time_in(table, (*columns)["time"]), value).first->second != value)
      table.refuse("this time is listed twice, with different values");
  }
  for (const auto& [time, value] : samples) result.signal.add(time, value);
  return result;
}

std::vector<double> read_triggers(const Path& path) {
  TextTable table(path);
  auto columns = headed_columns(table, trigger_columns(), {"time"}, OtherColumns::refused);
  if (!columns && table.columns() > 1) table.refuse("it must hold one time, and nothing else");
  if (!columns) columns = usual_columns(table, trigger_columns(), {"time"});
  std::set<double> times;
  while (table.next()) times.insert(time_in(table, (*columns)["time"]));
  return {times.begin(), times.end()};
}

bool is_signal_table(const Path& path) {
  return names_columns(path, signal_columns(), {"time", "signal"}) ||
         names_columns(path, signal_columns(), {"time", "gate"});
}

bool is_trigger_table(const Path& path) {
  if (!names_columns(path, trigger_columns(), {"time"})) return false;
  TextTable table(path);
  return table.next() && table.columns() == 1;
}

}  // namespace recko::io
