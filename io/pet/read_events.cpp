#include "core/base/error.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/pet/events/event_formats.hpp"
#include "io/pet/events/event_table.hpp"
#include "io/pet/formats.hpp"
#include "io/pet/scanners/crystal_map.hpp"

namespace recko::io {
namespace {

void check_values(const pet::Events& events, const std::string& name) {
  for (const auto& [what, list] : {std::pair{"factor", &events.factors},
                                   {"randoms", &events.randoms_per_s},
                                   {"scatter", &events.scatter_per_s}}) {
    if (const Index bad = first_bad_value(*list); bad >= 0)
      fail(Status::data, "{}: the {} of event {} {}", name, what, bad,
           describe_bad_value((*list)[bad]));
  }
  const auto require_finite = [&](const char* what, const auto& list) {
    const auto bad =
        std::ranges::find_if(list, [](double value) { return !(std::abs(value) < 1e30); });
    if (bad != list.end())
      fail(Status::data, "{}: the {} of event {} is {}", name, what, bad - list.begin(), *bad);
  };
  require_finite("time", events.time_s);
  require_finite("time of flight", events.tof_ps);
  require_finite("count", events.counts);
}

void check_crystals(const pet::Events& events, Index crystals, const std::string& name) {
  for (const auto* numbers : {&events.first, &events.second}) {
    for (Index event = 0; event < events.size(); ++event) {
      std::uint32_t number = (*numbers)[event];
      if (number >= pet::Events::first_cluster)
        number = std::ranges::max(events.clusters[number - pet::Events::first_cluster]);
      if (number >= crystals)
        fail(Status::data, "{}: event {} is in crystal {}, but the scanner's are 0 to {}", name,
             event, number, crystals - 1);
    }
  }
}

pet::Events read_unchecked(const Location& location, const pet::CrystalTable* table) {
  const Format format = format_of(location.path);
  if (format == Format::castor_events) return read_castor_events(location.path);
  // A table whose heading was not recognised is told what it lacks.
  if (format == Format::event_table || format == Format::crystal_map)
    return read_event_table(location.path);
  if (format == Format::hdf5) {
    const Hdf5File file(location.path, Hdf5File::Mode::read);
    check_format_version(file);
    return read_hdf5_events(file, location.object_or("/events"));
  }
  const auto finder = table != nullptr ? std::make_unique<pet::CrystalFinder>(*table) : nullptr;
  if (format == Format::safir) return read_safir(location.path, finder.get());
  if (format == Format::siemens_header || format == Format::siemens_words)
    return read_siemens(location.path, format == Format::siemens_header, finder.get());
  fail(Status::data,
       "{}: it does not hold events (HDF5, a table, SAFIR, Siemens' 32-bit list mode or CASToR's "
       ".cdh)",
       location.text());
}

}  // namespace

pet::Events read_events(const Location& location, const pet::CrystalTable* table) {
  pet::Events events = read_unchecked(location, table);
  check_values(events, location.text());
  if (table != nullptr) check_crystals(events, table->size(), location.text());
  return events;
}

bool is_from_mmr(const Location& location) {
  const Format format = format_of(location.path);
  return format == Format::siemens_words ||
         (format == Format::siemens_header && is_from_mmr(InterfileHeader(location.path)));
}

pet::CrystalTable read_crystals(const Location& location) {
  const auto format = known_format_of(location.path);
  if (!format || format == Format::crystal_map) return read_crystal_map(location.path);
  if (format == Format::event_table)
    fail(Status::data, "{}: its heading is that of events, not of crystals", location.text());
  const pet::Geometry geometry = read_geometry(location);
  if (const auto* table = std::get_if<pet::CrystalTable>(&geometry)) return *table;
  fail(Status::data, "{}: it does not hold a table of crystals (text, CSV or CASToR's .hscan)",
       location.text());
}

std::vector<float> read_efficiencies(const Location& location, const pet::CrystalTable& scanner) {
  if (known_format_of(location.path) != Format::hdf5)
    return read_efficiency_table(location.path, scanner);
  return Hdf5File(location.path, Hdf5File::Mode::read)
      .read<float>(location.object_or("/efficiencies"));
}

}  // namespace recko::io
