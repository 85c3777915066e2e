// What events bring beside their lists, each in a group within theirs.

#include "core/base/error.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"
#include "io/pet/events/event_formats.hpp"

namespace recko::io {
namespace {

// Each of these names its items once, for both writing and reading.

constexpr std::array note_texts{
    std::pair{"patient_position", &ScanNotes::position}, std::pair{"isotope", &ScanNotes::isotope},
    std::pair{"tracer", &ScanNotes::tracer}, std::pair{"scanner", &ScanNotes::scanner}};
constexpr std::array note_amounts{std::pair{"dose_mbq", &ScanNotes::dose_mbq},
                                  std::pair{"weight_kg", &ScanNotes::weight_kg},
                                  std::pair{"energy_resolution", &ScanNotes::energy_resolution}};
constexpr std::array note_times{std::pair{"injection_s", &ScanNotes::injection_s},
                                std::pair{"time_of_day_s", &ScanNotes::clock_s}};

template <class Events, class Pairs, class Visit>
void for_each_extra(Events& events, Pairs& pairs, const Visit& visit) {
  visit("/module_pairs/first_crystal", pairs.first_crystal);
  visit("/module_pairs/energies", pairs.energies);
  visit("/module_pairs/shares", pairs.shares);
  visit("/module_pairs/blocks", pairs.blocks);
  visit("/module_pairs/values", pairs.values);
  visit("/live/start_s", events.live.start_s);
  visit("/live/duration_s", events.live.duration_s);
  visit("/live/of_pairs", events.live.of_pairs);
  visit("/live/crystals", events.live.crystals);
  visit("/bucket_singles/time_s", events.singles.time_s);
  visit("/bucket_singles/per_s", events.singles.per_s);
  visit("/physiology/heart_s", events.physiology.heart_s);
  visit("/physiology/breath_s", events.physiology.breath_s);
  visit("/physiology/time_s", events.physiology.breathing.time_s);
  visit("/physiology/breathing", events.physiology.breathing.values);
  visit("/positions/mm", events.positions_mm);
}

}  // namespace

ScanNotes read_hdf5_notes(const Hdf5File& file, const std::string& events) {
  const std::string group = events + "/scan";
  ScanNotes notes;
  notes.stands_for_deck = file.has(events) && file.is_group(events) && file.has(group);
  if (!notes.stands_for_deck) return notes;
  const auto numbers = [&](const char* name, std::size_t count) {
    auto values = file.numbers(group, name);
    if (values && (values->size() != count ||
                   !std::ranges::all_of(*values, [](double v) { return std::abs(v) < 1e12; })))
      fail(Status::data, "{}: the attribute {} of {} is damaged", file.name(), name, group);
    return values.value_or(std::vector<double>());
  };
  for (const auto& [name, field] : note_texts)
    notes.*field = printable(file.text(group, name).value_or(""));
  for (const auto& [name, field] : note_amounts) {
    for (const double value : numbers(name, 1)) notes.*field = std::max(0.0, value);
  }
  for (const auto& [name, field] : note_times) {
    for (const double value : numbers(name, 1)) notes.*field = value;
  }
  std::ranges::copy(numbers("energy_window_kev", 2), notes.window_kev.begin());
  notes.is_off_its_ct = !numbers("is_off_its_ct", 1).empty();
  return notes;
}

void read_hdf5_extras(const Hdf5File& file, const std::string& group, pet::Events& events) {
  events.notes = read_hdf5_notes(file, group);
  if (file.has(group + "/scan")) {
    const auto number = [&](const char* name) {
      return read_reals(file, group + "/scan", name, 1)[0];
    };
    events.time_step_s = number("time_step_s");
    events.has_mixed_tof = number("has_mixed_tof") != 0;
    events.is_normalised = number("is_normalised") != 0;
  }
  pet::ModulePairs pairs;
  for_each_extra(events, pairs, [&]<class T>(const char* name, std::vector<T>& list) {
    if (file.has(group + name)) list = file.read<T>(group + name);
  });
  events.has_positions = !events.positions_mm.empty();
  const auto is_finite = [](float mm) { return std::abs(mm) < 1e6F; };
  if ((!pairs.blocks.empty() && !pairs.valid()) || !events.live.valid() ||
      !events.singles.valid() || !events.physiology.valid() ||
      !std::ranges::all_of(events.positions_mm, is_finite))
    fail(Status::data, "{}: a group within {} is damaged", file.name(), group);
  if (!pairs.blocks.empty())
    events.module_pairs = std::make_shared<pet::ModulePairs>(std::move(pairs));
}

void write_hdf5_extras(Hdf5File& file, const std::string& group, const pet::Events& events) {
  const pet::ModulePairs none;
  for_each_extra(events, events.module_pairs ? *events.module_pairs : none,
                 [&](const char* name, const auto& list) {
                   if (!list.empty()) file.write(group + name, list);
                 });
  ScanNotes notes = events.notes;
  if (!notes.stands_for_deck) return;
  if (notes.clock_s) notes.clock_s = std::fmod(*notes.clock_s, 86400);
  const std::string own = group + "/scan";
  file.set(own, "energy_window_kev", std::span<const double>(notes.window_kev));
  file.set(own, "time_step_s", events.time_step_s);
  file.set(own, "has_mixed_tof", Index{events.has_mixed_tof ? 1 : 0});
  file.set(own, "is_normalised", Index{events.is_normalised ? 1 : 0});
  if (notes.is_off_its_ct) file.set(own, "is_off_its_ct", Index{1});
  for (const auto& [name, field] : note_texts) {
    if (!(notes.*field).empty()) file.set(own, name, notes.*field);
  }
  for (const auto& [name, field] : note_amounts) file.set(own, name, notes.*field);
  for (const auto& [name, field] : note_times) {
    if (const auto& value = notes.*field) file.set(own, name, *value);
  }
}

}  // namespace recko::io
