#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/pet/events/event_formats.hpp"
#include "io/pet/events/hdf5_lists.hpp"

namespace recko::io {
namespace {

using pet::Events;

constexpr std::array settings{std::pair{"start_s", &Events::start_s},
                              std::pair{"duration_s", &Events::duration_s},
                              std::pair{"tof_fwhm_ps", &Events::tof_fwhm_ps},
                              std::pair{"tof_bin_ps", &Events::tof_bin_ps},
                              std::pair{"tof_window_ps", &Events::tof_window_ps},
                              std::pair{"max_axial_mm", &Events::max_axial_mm},
                              std::pair{"calibration_factor", &Events::calibration_factor},
                              std::pair{"half_life_s", &Events::half_life_s},
                              std::pair{"branching_ratio", &Events::branching_ratio}};

constexpr std::array flags{std::pair{"factor_has_efficiency", &Events::has_efficiency},
                           std::pair{"factor_has_attenuation", &Events::has_attenuation}};

constexpr std::array kind_names{"list", "histogram", "normalisation"};

constexpr const char* per_mm_flag = "scatter_is_per_mm";

std::vector<std::string> attribute_names() {
  std::vector<std::string> names{"kind", per_mm_flag};
  for (const auto& setting : settings) names.emplace_back(setting.first);
  for (const auto& flag : flags) names.emplace_back(flag.first);
  return names;
}

/// In lower case, and without a unit of time or length at its end.
std::string attribute_stem(const std::string& name) {
  std::string text = lower_case(name);
  for (const std::string_view unit :
       {"_s", "_sec", "_seconds", "_ms", "_us", "_ns", "_ps", "_min", "_h", "_mm", "_cm", "_m"}) {
    if (text.ends_with(unit)) return text.substr(0, text.size() - unit.size());
  }
  return text;
}

/// Any list could change what the events mean.
void check_list_names(const Hdf5File& file, const std::string& group) {
  const auto lists = event_list_names();
  for (const std::string& dataset : file.datasets()) {
    const std::string name = Path(dataset).filename();
    if (dataset != (Path("/") / group / name).lexically_normal().string() ||
        std::ranges::count(lists, name) > 0)
      continue;
    if (std::ranges::count(attribute_names(), name) > 0)
      fail(Status::data, "{}: {} is a dataset; store it as an attribute of {}", file.name(),
           dataset, group);
    fail(Status::data,
         "{}: the list {} is unknown; did you mean {}? Rename it, or move it to another group if "
         "the image does not depend on it",
         file.name(), printable(dataset), nearest(name, lists));
  }
}

/// Attributes may be the user's own notes, unless they resemble one that is read.
void check_attribute_names(const Hdf5File& file, const std::string& group) {
  const auto known = attribute_names();
  for (const std::string& name : file.attributes(group)) {
    if (std::ranges::count(event_list_names(), name) > 0)
      fail(Status::data,
           "{}: {} is an attribute of {}; store it as a list, with a value for each event",
           file.name(), name, group);
    if (std::ranges::count(known, name) > 0) {
      if (name == "kind" ? file.text(group, name).has_value()
                         : file.numbers(group, name).has_value())
        continue;
      fail(Status::data, "{}: the attribute {} of {} must be stored as {}", file.name(), name,
           group, name == "kind" ? "text" : "a number");
    }
    for (const std::string& other : known) {
      const std::string stem = attribute_stem(other);
      if (edit_distance(attribute_stem(name), stem) > (stem.size() < 6 ? 0U : 2U) &&
          edit_distance(lower_case(name), other) > (other.size() < 6 ? 1U : 2U))
        continue;
      fail(Status::data,
           "{}: the attribute {} of {} is unknown; did you mean {}? Give it that name and unit, or "
           "a name unlike it",
           file.name(), printable(name), group, other);
    }
  }
}

}  // namespace

Events read_hdf5_events(const Hdf5File& file, const std::string& group, EventChunks& chunks) {
  Events events;
  const auto in_group = [&](std::string_view name) { return fmt::format("{}/{}", group, name); };
  const EventLists lists(file, group);
  check_list_names(file, group);
  check_attribute_names(file, group);
  for (const auto& [name, symbol, word] :
       {std::array{"time_s", "s", "sec"}, std::array{"tof_ps", "ps", "picosec"}}) {
    const auto units = file.has(in_group(name)) ? file.text(in_group(name), "units") : std::nullopt;
    if (units && lower_case(*units) != symbol && !lower_case(*units).starts_with(word))
      fail(Status::data, "{}: {} has the units {}, but must be in {}", file.name(), in_group(name),
           *units, symbol);
  }
  const auto number = [&](const char* name, double otherwise) {
    const auto values = file.numbers(group, name).value_or(std::vector{otherwise});
    if (values.size() != 1 || !std::isfinite(values[0]) ||
        (values[0] < 0 && std::string_view(name) != "start_s")) {
      fail(Status::data, "{}: the attribute {} of {} must be one number, not negative", file.name(),
           name, group);
    }
    return values[0];
  };
  for (const auto& [name, setting] : settings) events.*setting = number(name, 0);
  for (const auto& [name, flag] : flags)
    events.*flag = lists.has("factor") && lists.size() > 0 && number(name, 1) != 0;
  events.scatter_is_per_mm = number(per_mm_flag, 0) != 0;
  if (events.branching_ratio > 1)
    fail(Status::data, "{}: the branching_ratio of {} must be at most 1", file.name(), group);
  const auto kind = named<Events::Kind>(kind_names, file.text(group, "kind").value_or("list"));
  if (!kind)
    fail(Status::data, "{}: the kind of {} must be list, histogram or normalisation", file.name(),
         group);
  events.kind = *kind;
  read_hdf5_extras(file, group, events);
  if (events.has_positions && std::ssize(events.positions_mm) != 6 * lists.size())
    fail(Status::data, "{}: {}/positions/mm must have six values for each event", file.name(),
         group);
  while (lists.are_vectors() && lists.size() - chunks.first_event > chunks.size) {
    if (chunks.wants(chunks.number)) {
      lists.read(chunks.first_event, chunks.size, events);
      chunks.take(events, chunks.number, chunks.first_event);
    }
    chunks.skip(chunks.size);
  }
  lists.read(chunks.first_event, lists.size() - chunks.first_event, events);
  return events;
}

void write_hdf5_events(Hdf5File& file, const std::string& group, const Events& events) {
  if (!events.clusters.empty())
    fail(Status::data, "{}: HDF5 has no place for events of several lines", file.name());
  for (const auto& [name, list] : event_crystal_lists) file.write(group + '/' + name, events.*list);
  const auto write = [&](const char* name, const auto& list) {
    if (!list.empty()) file.write(fmt::format("{}/{}", group, name), list);
  };
  write("time_s", events.time_s);
  write("delayed", events.delayed);
  for (const auto& [name, list] : event_real_lists) write(name, events.*list);
  for (const auto& [name, setting] : settings) file.set(group, name, events.*setting);
  for (const auto& [name, flag] : flags) file.set(group, name, Index{events.*flag ? 1 : 0});
  file.set(group, per_mm_flag, Index{events.scatter_is_per_mm ? 1 : 0});
  file.set(group, "kind", kind_names[static_cast<int>(events.kind)]);
  write_hdf5_extras(file, group, events);
}

}  // namespace recko::io
