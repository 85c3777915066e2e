#include "core/base/error.hpp"
#include "io/pet/events/event_formats.hpp"
#include "io/pet/events/read_ahead.hpp"
#include "io/pet/formats.hpp"
#include "io/pet/scanners/crystal_map.hpp"

namespace recko::io {
namespace {

const Format& checked_format(const Location& location) {
  const Format& format = format_of(location.path);
  if (format.content && !format.tells_kinds && !location.object.empty())
    fail(Status::data, "{}: only an HDF5 file has named parts", location.text());
  return format;
}

template <class Reader>
Reader required(Reader reader, const Location& location, const char* what) {
  if (reader == nullptr) fail(Status::data, "{}: it does not hold {}", location.text(), what);
  return reader;
}

void check_values(const pet::Events& events, Index first, const std::string& name) {
  for (const auto& [what, list] : {std::pair{"factor", &events.factors},
                                   {"randoms", &events.randoms_per_s},
                                   {"scatter", &events.scatter_per_s}}) {
    if (const Index bad = first_bad_value(*list); bad >= 0)
      fail(Status::data, "{}: the {} of event {} {}", name, what, first + bad,
           describe_bad_value((*list)[bad]));
  }
  const auto require_finite = [&](const char* what, const auto& list) {
    const auto is_bad = [](auto value) { return !(std::abs(value) < 1e30F); };
    if (std::ranges::count_if(list, is_bad) == 0) return;  // Counting has vector instructions.
    const auto bad = std::ranges::find_if(list, is_bad);
    fail(Status::data, "{}: the {} of event {} is {}", name, what, first + (bad - list.begin()),
         *bad);
  };
  require_finite("time", events.time_s);
  require_finite("time of flight", events.tof_ps);
  require_finite("count", events.counts);
}

void check_crystals(const pet::Events& events, Index first, Index crystals,
                    const std::string& name) {
  for (const auto* numbers : {&events.first, &events.second}) {
    std::uint32_t largest = 0;
    for (const std::uint32_t number : *numbers) largest = std::max(largest, number);
    for (Index event = 0; event < events.size() && largest >= crystals; ++event) {
      std::uint32_t number = (*numbers)[event];
      if (number >= pet::Events::first_cluster)
        number = std::ranges::max(events.clusters[number - pet::Events::first_cluster]);
      if (number >= crystals)
        fail(Status::data, "{}: event {} is in crystal {}, but the scanner's are 0 to {}", name,
             first + event, number, crystals - 1);
    }
  }
}

}  // namespace

Content content_of(const Location& location) {
  if (const auto content = format_of(location.path).content) return *content;
  const Hdf5File file(location.path, Hdf5File::Mode::read);
  if (location.object.empty()) {
    if (file.has("/image")) return Content::image;
    if (file.has("/events")) return Content::events;
    return file.has("/matrix") ? Content::matrix : Content::bins;
  }
  if (file.is_group(location.object))
    return file.has(location.object + "/crystal1") ? Content::events : Content::matrix;
  return file.dimensions(location.object).size() >= 3 ? Content::image : Content::bins;
}

void note_parts_as_input(const Path& path) {
  try {
    const Format& format = format_of(path);
    if (format.data_file != nullptr) InputLedger::note(format.data_file(path));
    if (format.note_parts != nullptr) format.note_parts(path);
  } catch (const Error&) {
    return;  // Whoever needs the file will say what is wrong with it.
  }
}

Image read_image(const Location& location, const std::optional<Grid>& expected) {
  const char* what = "an image that recko can read";
  return required(checked_format(location).read_image, location, what)(location, expected);
}

Grid read_grid(const Location& location) {
  if (const auto read = checked_format(location).read_grid) return read(location.path);
  if (content_of(location) == Content::matrix) {
    if (const auto grid = read_matrix(location).grid) return *grid;
  } else if (const Image image = read_image(location); image.has_spacing) {
    return image.grid;
  }
  fail(Status::data, "{}: it does not give an image's shape and voxel size", location.text());
}

Bins read_bins(const Location& location, const std::string& usual) {
  const char* what = "a measurement (HDF5, .LMsino or an Interfile sinogram)";
  return required(checked_format(location).read_bins, location, what)(location, usual);
}

pet::Geometry read_geometry(const Location& location) {
  if (const auto find = checked_format(location).find_crystals) return find(location);
  const auto read = checked_format(location).read_geometry;
  return read != nullptr ? read(location.path) : pet::Geometry();
}

Matrix read_matrix(const Location& location) {
  const char* what = "a matrix (HDF5, .csr4 or Matrix Market)";
  return required(checked_format(location).read_matrix, location, what)(location);
}

pet::Events read_events(const Location& location, const pet::CrystalTable* table) {
  EventChunks whole;
  return read_events(location, table, whole);
}

pet::Events read_events(const Location& location, const pet::CrystalTable* table,
                        EventChunks& chunks) {
  const char* what = "events (HDF5, a table, PETSIRD, GATE's, SAFIR's, Siemens' or CASToR's)";
  const Format& format = checked_format(location);
  const auto finder = table != nullptr && format.names_by_ring
                          ? std::make_unique<pet::CrystalFinder>(*table)
                          : nullptr;
  const auto check = [&](const pet::Events& events, Index first) {
    check_values(events, first, location.text());
    if (table != nullptr) check_crystals(events, first, table->size(), location.text());
  };
  const auto read = required(format.read_events, location, what);
  if (chunks.kinds != all_event_kinds && !format.tells_kinds)
    fail(Status::data, "{}: only GATE's files tell true, scattered and random events apart",
         location.text());
  return read_ahead(chunks, [&](EventChunks& ahead) {
    const auto take = std::exchange(ahead.take, {});
    ahead.take = [&](pet::Events& events, Index number, Index first) {
      check(events, first);
      take(events, number, first);
    };
    pet::Events events = read(location, finder.get(), ahead);
    ahead.take = take;
    check(events, ahead.first_event);
    return events;
  });
}

pet::CrystalTable read_crystals(const Location& location) {
  if (known_format_of(location.path) == nullptr) return read_crystal_map(location.path);
  const pet::Geometry geometry = read_geometry(location);
  if (const auto* table = std::get_if<pet::CrystalTable>(&geometry)) return *table;
  if (is_event_table(location.path))
    fail(Status::data, "{}: its heading is that of events, not of crystals", location.text());
  fail(Status::data,
       "{}: it does not hold a table of crystals (text, CSV or CASToR's .hscan or .geom)",
       location.text());
}

std::vector<float> read_efficiencies(const Location& location, const pet::CrystalTable& scanner) {
  if (!is_hdf5(location.path)) return read_efficiency_table(location.path, scanner);
  return Hdf5File(location.path, Hdf5File::Mode::read)
      .read<float>(location.object_or("/efficiencies"));
}

}  // namespace recko::io
