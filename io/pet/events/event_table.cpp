// Events as a text or CSV table, with a heading and a row for each.

#include "io/pet/events/event_formats.hpp"
#include "io/tables/table_columns.hpp"

namespace recko::io {
namespace {

const Vocabulary& event_vocabulary() {
  using enum Quantity;
  static const Vocabulary known(
      {{"crystal1", label, "crystal|detector|det |id 1|a, id1, first |crystal"},
       {"crystal2", label, "crystal|detector|det |id 2|b, id2, second |crystal"},
       {"time", time, "t, timestamp"},
       {"delayed", plain, "isdelayed"},
       {"tof", flight, "timeofflight"},
       {"counts", plain, "count"},
       {"factor", plain, "factors"},
       {"randoms", rate, "random|randoms rate"},
       {"scatter", rate, "scatterrate"},
       {"event", label, "id, index, row, unnamed0"}});
  return known;
}

}  // namespace

bool is_event_table(const Path& path) {
  return names_columns(path, event_vocabulary(), {"crystal1", "crystal2"});
}

pet::Events read_event_table(const Path& path) {
  TextTable table(path);
  const Columns columns =
      required_columns(table, event_vocabulary(), {"crystal1", "crystal2"}, OtherColumns::refused);
  pet::Events events;
  const Column first = columns["crystal1"], second = columns["crystal2"];
  const Column time = columns["time"], delayed = columns["delayed"];
  const std::array reals{std::pair{columns["tof"], &events.tof_ps},
                         std::pair{columns["counts"], &events.counts},
                         std::pair{columns["factor"], &events.factors},
                         std::pair{columns["randoms"], &events.randoms_per_s},
                         std::pair{columns["scatter"], &events.scatter_per_s}};
  const auto crystal = [&](const Column& column) {
    return static_cast<std::uint32_t>(table.integer(column.place, 0, pet::max_crystals - 1));
  };
  while (table.next()) {
    events.first.push_back(crystal(first));
    events.second.push_back(crystal(second));
    if (time) events.time_s.push_back(time.real(table));
    if (delayed) events.delayed.push_back(table.flag(delayed.place) ? 1 : 0);
    for (const auto& [column, list] : reals) {
      if (column) list->push_back(static_cast<float>(column.real(table)));
    }
  }
  events.has_efficiency = events.has_attenuation = columns.has("factor");
  return events;
}

extern const Format event_table_format{
    .name = "table of events",
    .content = Content::events,
    .recognises = [](auto& start) { return is_event_table(start.path); },
    .read_events = [](auto& in, auto*, auto&) { return read_event_table(in.path); }};

}  // namespace recko::io
