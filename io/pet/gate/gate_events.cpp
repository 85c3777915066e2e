#include <fmt/ranges.h>

#include "core/base/error.hpp"
#include "core/base/sampling.hpp"
#include "core/base/vectors.hpp"
#include "io/pet/gate/gate.hpp"

namespace recko::io {
namespace {

bool is_root(std::string_view start) { return start.starts_with(std::string_view("root\0", 5)); }

GateColumns prompts_of(const Location& location) {
  const bool is_tree = is_root(InputFile(location.path).head(5));
  return {is_tree ? gate_tree_rows(location, false) : gate_text_rows(location.path),
          location.text()};
}

/// The FWHM of a Gaussian about 0, from the sizes of its values. Outliers count little.
double width_of(std::vector<double> sizes) {
  constexpr double median_in_sigmas = 0.67449;
  if (sizes.size() < 30) return 0;
  return fwhm_per_sigma * median_of(std::move(sizes)) / median_in_sigmas;
}

/// GATE does not write its settings, so they are measured on the first coincidences.
pet::EventHeader settings_of(GateColumns columns) {
  std::vector<double> energies;
  std::vector<double> above_peak;
  std::vector<double> time_errors;
  while (energies.size() < 100'000) {
    const auto found = columns.next();
    if (!found) break;
    for (const GateSingle& single : found->singles) {
      energies.push_back(single.kev);
      if (single.kev >= 510.9 && !single.scattered)
        above_peak.push_back(std::abs(single.kev - 511));
    }
    if (found->kind != 0 || !found->source) continue;
    const auto way = [&](int k) {
      return norm(difference(found->singles[k].place, *found->source));
    };
    time_errors.push_back(std::abs(found->tof_ps() - (way(0) - way(1)) / (2 * pet::mm_per_ps)));
  }
  pet::EventHeader header;
  // Lines end at the crystals and not at the interactions, which blurs even a perfect clock.
  constexpr double of_depth_ps = 50;
  if (time_errors.size() >= 30)
    header.tof_fwhm_ps = std::round(std::hypot(width_of(time_errors), of_depth_ps));
  header.notes.scanner = "GATE simulation";
  header.notes.stands_for_deck = true;
  if (above_peak.size() < 30 || std::ranges::min(energies) < 50) return header;
  header.notes.window_kev = {std::floor(std::min(505.0, std::ranges::min(energies))),
                             std::ceil(std::clamp(std::ranges::max(energies), 520.0, 2000.0))};
  header.notes.energy_resolution =
      std::clamp(std::round(1000 * width_of(above_peak) / 511) / 1000, 0.001, 0.6);
  return header;
}

pet::Events read_gate_events(const Location& location, const pet::CrystalFinder* names,
                             EventChunks& chunks) {
  constexpr double useless_ps = 2000;
  pet::Events events;
  static_cast<pet::EventHeader&>(events) = settings_of(prompts_of(location));
  const auto finder = names != nullptr ? std::make_unique<GateFinder>(*names) : nullptr;
  const auto add_all = [&](GateColumns columns, bool delayed) {
    if (!delayed) columns.require_kinds(chunks.kinds);
    while (const auto found = columns.next()) {
      if (!delayed && ((chunks.kinds >> found->kind) & 1U) == 0) continue;
      chunks.make_room(events);
      for (int k = 0; k < 2; ++k) {
        const Index crystal = finder ? finder->find(found->singles[k]) : 0;
        if (crystal < 0)
          columns.refuse(fmt::format("no crystal of the scanner is at ({:.1f}) mm",
                                     fmt::join(found->singles[k].place, ", ")));
        (k == 0 ? events.first : events.second).push_back(static_cast<std::uint32_t>(crystal));
      }
      events.time_s.push_back(found->singles[0].time_s);
      events.delayed.push_back(delayed ? 1 : 0);
      if (events.tof_fwhm_ps < useless_ps)
        events.tof_ps.push_back(delayed ? 0 : static_cast<float>(found->tof_ps()));
    }
  };
  add_all(prompts_of(location), false);
  const bool has_randoms = (chunks.kinds & 4U) != 0 && is_root(InputFile(location.path).head(5));
  if (auto rows = has_randoms ? gate_tree_rows(location, true) : nullptr)
    add_all({std::move(rows), location.text()}, true);
  return events;
}

constexpr Format gate_format(const char* name, bool (*recognises)(const FileStart&)) {
  return {
      .name = name,
      .content = Content::events,
      .recognises = recognises,
      .read_events = read_gate_events,
      .find_crystals = [](const Location& in) { return gate_crystals(prompts_of(in), in.text()); },
      .read_notes = [](const Location& in) { return settings_of(prompts_of(in)).notes; },
      .names_by_ring = true,
      .tells_kinds = true};
}

}  // namespace

extern const Format gate_tree_format =
    gate_format("GATE's coincidences in ROOT", [](auto& start) { return is_root(start.bytes); });
extern const Format gate_text_format = gate_format("GATE's coincidences as text", is_gate_text);

}  // namespace recko::io
