#include "core/base/error.hpp"
#include "io/event_formats.hpp"

namespace recko::io {
namespace {

using pet::Events;

// Each list names its items once, for both writing and reading.
constexpr std::array crystal_lists{std::pair{"crystal1", &Events::first},
                                   std::pair{"crystal2", &Events::second}};

constexpr std::array real_lists{
    std::pair{"tof_ps", &Events::tof_ps}, std::pair{"counts", &Events::counts},
    std::pair{"factor", &Events::factors}, std::pair{"randoms_per_s", &Events::randoms_per_s},
    std::pair{"scatter_per_s", &Events::scatter_per_s}};

constexpr std::array settings{std::pair{"start_s", &Events::start_s},
                              std::pair{"duration_s", &Events::duration_s},
                              std::pair{"tof_fwhm_ps", &Events::tof_fwhm_ps},
                              std::pair{"tof_bin_ps", &Events::tof_bin_ps},
                              std::pair{"tof_window_ps", &Events::tof_window_ps},
                              std::pair{"max_axial_mm", &Events::max_axial_mm}};

constexpr std::array flags{std::pair{"factor_has_efficiency", &Events::has_efficiency},
                           std::pair{"factor_has_attenuation", &Events::has_attenuation}};

constexpr std::array kinds{"list", "histogram", "normalisation"};

}  // namespace

Events read_hdf5_events(const Hdf5File& file, const std::string& group) {
  Events events;
  const auto in_group = [&](std::string_view name) { return fmt::format("{}/{}", group, name); };
  for (const auto& [name, list] : crystal_lists) {
    const auto numbers = file.read<double>(in_group(name));
    const auto bad = std::ranges::find_if(
        numbers, [](double n) { return !(n >= 0 && n < pet::max_crystals && n == std::floor(n)); });
    if (bad != numbers.end())
      fail(Status::data, "{}: event {} has the impossible {} {}", file.name(),
           bad - numbers.begin(), name, *bad);
    (events.*list).assign(numbers.begin(), numbers.end());
  }
  std::vector<std::string> names{"crystal1", "crystal2"};
  const auto read = [&]<class T>(const char* name, std::vector<T>& list) {
    names.emplace_back(name);
    if (list.empty() && !file.has(in_group(name))) return;
    if (list.empty()) list = file.read<T>(in_group(name));
    if (std::ssize(list) != events.size())
      fail(Status::data, "{}: {}/{} has {} values, but crystal1 has {}", file.name(), group, name,
           list.size(), events.size());
  };
  read("crystal2", events.second);
  read("time_s", events.time_s);
  read("delayed", events.delayed);
  for (const auto& [name, list] : real_lists) read(name, events.*list);
  for (const std::string& dataset : file.datasets()) {
    const std::string name = Path(dataset).filename();
    if (dataset != in_group(name) || std::ranges::count(names, name) > 0) continue;
    const bool lost = (name.starts_with("tof") && events.tof_ps.empty()) ||
                      (name.starts_with("time") && events.time_s.empty());
    if (lost)
      fail(Status::data, "{}: {} is unknown; times go in time_s and tof_ps", file.name(), dataset);
    events.unused.push_back(dataset);
  }
  for (const auto& [name, setting] : settings) {
    const std::string bare(name, std::string_view(name).rfind('_'));
    if (file.numbers(group, bare))
      fail(Status::data, "{}: the attribute {} of {} needs its unit: {}", file.name(), bare, group,
           name);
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
    events.*flag = !events.factors.empty() && number(name, 1) != 0;
  const auto* kind = std::ranges::find(kinds, file.text(group, "kind").value_or("list"));
  if (kind == kinds.end())
    fail(Status::data, "{}: the kind of {} must be list, histogram or normalisation", file.name(),
         group);
  events.kind = static_cast<Events::Kind>(kind - kinds.begin());
  return events;
}

void write_hdf5_events(Hdf5File& file, const std::string& group, const Events& events) {
  if (!events.groups.empty())
    fail(Status::data, "{}: HDF5 has no place for events of several lines", file.name());
  for (const auto& [name, list] : crystal_lists)
    file.write(fmt::format("{}/{}", group, name), events.*list);
  const auto write = [&](const char* name, const auto& list) {
    if (!list.empty()) file.write(fmt::format("{}/{}", group, name), list);
  };
  write("time_s", events.time_s);
  write("delayed", events.delayed);
  for (const auto& [name, list] : real_lists) write(name, events.*list);
  for (const auto& [name, setting] : settings) file.set(group, name, events.*setting);
  for (const auto& [name, flag] : flags) file.set(group, name, Index{events.*flag ? 1 : 0});
  file.set(group, "kind", kinds[static_cast<int>(events.kind)]);
}

}  // namespace recko::io
