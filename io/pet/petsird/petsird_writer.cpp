#include <numeric>

#include "core/base/error.hpp"
#include "core/base/vectors.hpp"
#include "core/pet/corrections/isotopes.hpp"
#include "io/pet/petsird/petsird.hpp"

namespace recko::io {
namespace {

/// Crystals of one size are the elements of one module, which is the only one of its type.
struct Elements {
  std::vector<std::vector<const pet::Crystal*>> of_types;
  std::vector<std::array<std::uint32_t, 2>> places;  ///< [crystal]: its type and its bin.

  explicit Elements(const pet::CrystalTable& table) {
    std::map<Point, std::uint32_t> sizes;
    for (const pet::Crystal& c : table.crystals) {
      const std::uint32_t type =
          sizes.try_emplace({c.width_mm, c.height_mm, c.depth_mm}, sizes.size()).first->second;
      of_types.resize(sizes.size());
      places.push_back({type, static_cast<std::uint32_t>(of_types[type].size())});
      of_types[type].push_back(&c);
    }
  }
};

Json module_of(const std::vector<const pet::Crystal*>& crystals) {
  Json module;
  Json& elements = module["object"]["detectingElements"];
  for (const double x : {-0.5, 0.5}) {
    for (const auto& [y, z] : {std::pair{-0.5, -0.5}, {-0.5, 0.5}, {0.5, 0.5}, {0.5, -0.5}})
      elements["object"]["shape"]["corners"].push_back(
          {{"c",
            {x * crystals[0]->depth_mm, y * crystals[0]->width_mm, z * crystals[0]->height_mm}}});
  }
  for (const pet::Crystal* crystal : crystals) {
    const Point side = cross({0, 0, 1}, crystal->axis);
    const Point across = norm(side) > 1e-6 ? unit(side) : Point{1, 0, 0};
    const Point up = cross(crystal->axis, across);
    Json matrix;
    for (int i = 0; i < 3; ++i) {
      for (const Point& column : {crystal->axis, across, up, crystal->centre})
        matrix.push_back(column[i]);
    }
    elements["transforms"].push_back({{"matrix", matrix}});
  }
  module["transforms"].push_back({{"matrix", {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0}}});
  return module;
}

/// Even bins about 0. Times that are not in bins get some of 1 ps.
struct TofBins {
  double width_ps = 1;
  double fwhm_ps;
  Index count = 1;

  explicit TofBins(const pet::Events& events) : fwhm_ps(events.tof_fwhm_ps) {
    if (events.tof_ps.empty()) {
      width_ps = 1e4;
      return;
    }
    const auto lie_at = [&](double offset) {
      return events.tof_bin_ps > 0 && std::ranges::all_of(events.tof_ps, [&](float ps) {
               return std::abs(std::remainder(ps / events.tof_bin_ps - offset, 1.0)) < 0.01;
             });
    };
    const bool is_even = lie_at(0.5);
    if (is_even || lie_at(0)) {
      width_ps = events.tof_bin_ps;
    } else {
      fwhm_ps = std::hypot(fwhm_ps, fwhm_per_sigma * events.tof_bin_ps / std::sqrt(12.0));
    }
    const auto [least, most] = std::ranges::minmax(events.tof_ps);
    const double bins =
        std::max({2.0, events.tof_window_ps / width_ps, 2 * std::max(-least, most) / width_ps + 1});
    if (bins > 1e6) fail(Status::data, "the times of flight would need over a million bins");
    count = std::llround(bins);
    count += count % 2 == (is_even ? 0 : 1) ? 0 : 1;
  }

  Index of(double ps) const {
    return std::clamp<Index>(std::llround(ps / width_ps + static_cast<double>(count - 1) / 2), 0,
                             count - 1);
  }
};

Json scanner_of(const pet::Events& events, const Elements& elements, const TofBins& bins) {
  const ScanNotes& notes = events.notes;
  Json edges;
  for (Index i = 0; i <= bins.count; ++i)
    edges.push_back(static_cast<double>(2 * i - bins.count) / 2 * bins.width_ps * pet::mm_per_ps);
  const bool is_calibrated = events.calibration_factor > 0;
  Json scanner{{"modelName", notes.scanner},
               {"collimatorType", "NONE"},
               {"promptEventPolicy", 1},
               {"delayedEventPolicy", events.delayed_count() > 0 ? 1 : 0}};
  Json& efficiencies = scanner["detectionEfficiencies"];
  efficiencies["calibrationFactor"] = is_calibrated ? 1 / events.calibration_factor : 1;
  if (!events.is_normalised) efficiencies["methodDescription"] = petsird_lacks_solid_angles;
  std::size_t types = 0;
  for (const auto& crystals : elements.of_types) {
    scanner["scannerGeometry"]["replicatedModules"].push_back(module_of(crystals));
    scanner["tofBinEdges"].push_back(std::vector(++types, Json{{"edges", edges}}));
    scanner["tofResolution"].push_back(std::vector(types, bins.fwhm_ps * pet::mm_per_ps));
    scanner["eventEnergyBinEdges"].push_back(
        {{"edges", notes.window_kev[1] > 0 ? notes.window_kev : std::array{0.0, 2000.0}}});
    scanner["energyResolutionAt511"].push_back(notes.energy_resolution);
    Json& own = efficiencies["detectionBinEfficiencies"].emplace_back();
    for (const pet::Crystal* crystal : crystals) own.push_back(crystal->efficiency);
  }
  return scanner;
}

/// It names no patient, and has no date.
Json exam_of(const pet::Events& events) {
  const ScanNotes& notes = events.notes;
  Json exam{{"modality", "PT"}, {"patient", {{"patientsWeight", notes.weight_kg}}}};
  const auto code = [](const std::string& value, const std::string& meaning) {
    return Json{{"codeValue", value},
                {"codingSchemeDesignator", pet::scheme_of(value)},
                {"codeMeaning", meaning}};
  };
  if (!notes.position.empty()) {
    const auto [lying, side, end] = pet::postures_of(notes.position);
    exam["patientOrientation"] = {
        {"patientOrientationCodeSequence", code(lying[0], lying[1])},
        {"patientGantryRelationshipCodeSequence", code(end[0], end[1])},
        {"patientOrientationModifierCodeSequence", code(side[0], side[1])}};
  }
  const double half_life_s = events.half_life_s > 0 ? events.half_life_s : notes.half_life_s;
  const auto* isotope = pet::isotope_with(half_life_s);
  if (isotope == nullptr && half_life_s > 0)
    fail(Status::data, "PETSIRD names the isotope, and recko knows none with a half-life of {:g} s",
         half_life_s);
  if (isotope == nullptr) return exam;
  Json tracer{{"radionuclideTotalDose", notes.dose_mbq},
              {"radiopharmaceuticalCodeSequence", {{"codeMeaning", notes.tracer}}},
              {"radionuclideCodeSequence", code(isotope->code, isotope->meaning())}};
  if (notes.injection_s && std::abs(*notes.injection_s) < 3e7) {
    const double start_s = 365 * 86400 + std::fmod(notes.clock_s.value_or(0), 86400);
    exam["startOfAcquisition"] = std::llround(1e9 * start_s);
    tracer["radiopharmaceuticalStartDateTime"] = std::llround(1e9 * (start_s + *notes.injection_s));
  }
  exam["radiopharmaceuticals"].push_back(tracer);
  return exam;
}

/// In the order of a file.
struct Entry {
  std::uint32_t ms;
  std::uint32_t list;  ///< Prompts by their two types, and then delayed events.
  Index event;
  std::array<std::uint32_t, 3> bins;
};

void write_block(YardlWriter& file, std::array<Index, 2> ms, std::span<const Entry> entries,
                 std::uint32_t types, bool has_delayed) {
  for (const Index number : {Index{1}, Index{0}, ms[0], ms[1], Index{0}}) file.number(number);
  for (std::uint32_t row = 0; row < 2 * types; ++row) {
    if (row % types == 0) file.number(row == 0 || has_delayed ? types : 0);
    if (row >= types && !has_delayed) break;
    file.number(row % types + 1);
    for (std::uint32_t column = 0; column <= row % types; ++column) {
      const auto own = std::ranges::equal_range(entries, row * types + column, {}, &Entry::list);
      file.number(own.size());
      for (const Entry& entry : own) {
        for (const std::uint32_t bin : entry.bins) file.number(bin);
      }
    }
  }
  file.number(0);
  file.number(0);
}

void require_plain(const Location& to, const pet::Events& events) {
  const char* extra =
      events.kind != pet::Events::Kind::list || !events.counts.empty() ? "counts of pairs"
      : !events.clusters.empty()                                       ? "events of several lines"
      : events.has_positions                                           ? "places within crystals"
      : !events.factors.empty() || !events.randoms_per_s.empty() || !events.scatter_per_s.empty()
          ? "corrections of single events"
          : nullptr;
  if (extra != nullptr) fail(Status::data, "{}: PETSIRD has no place for {}", to.text(), extra);
  if (events.module_pairs || events.has_mixed_tof || !events.live.of_pairs.empty())
    fail(Status::data,
         "{}: recko writes no efficiencies of modules, dead time or mixed times of flight into "
         "PETSIRD, and these events have some; HDF5 keeps them",
         to.text());
}

}  // namespace

void write_petsird(Outputs& outputs, const Location& to, const pet::Events& events,
                   const pet::Geometry& geometry) {
  require_plain(to, events);
  const auto* table = std::get_if<pet::CrystalTable>(&geometry);
  if (table == nullptr)
    fail(Status::usage, "{}: PETSIRD needs the crystals, which --like gives", to.text());
  const Elements elements(*table);
  if (elements.of_types.size() > 64)
    fail(Status::data, "{}: the crystals have over 64 sizes, too many for PETSIRD's types",
         to.text());
  const auto types = static_cast<std::uint32_t>(elements.of_types.size());
  const auto in_ms = [&](double seconds) {
    if (!(seconds >= 0 && seconds < 4e6))
      fail(Status::data, "{}: PETSIRD's times are from 0 to 4e6 s, not {:g}", to.text(), seconds);
    return static_cast<std::uint32_t>(1000 * seconds + 1e-6);
  };
  const TofBins bins(events);
  std::vector<Entry> entries(events.size());
  for (Index i = 0; i < events.size(); ++i) {
    const auto& first = elements.places[events.first[i]];
    const auto& second = elements.places[events.second[i]];
    const auto [low, high] = std::minmax(first, second);
    const double ps = events.tof_ps.empty() ? 0 : events.tof_ps[i];
    entries[i] = {
        in_ms(events.time_s.empty() ? events.start_s : events.time_s[i]),
        ((events.is_delayed(i) ? types : 0) + high[0]) * types + low[0],
        i,
        {high[1], low[1], static_cast<std::uint32_t>(bins.of(first < second ? -ps : ps))}};
  }
  std::ranges::sort(entries, {}, [](const Entry& e) { return std::tuple(e.ms, e.list, e.event); });

  YardlWriter file(outputs.add(to.path));
  file.value("PETSIRD.Header",
             {{"scanner", scanner_of(events, elements, bins)}, {"exam", exam_of(events)}});
  const bool has_delayed = events.delayed_count() > 0;
  const Index start = in_ms(events.start_s);
  const Index stop = in_ms(events.start_s + events.duration_s);
  // Empty blocks stand for the times without events, so that the blocks fill the scan.
  Index done = events.duration_s > 0 || entries.empty() ? start : entries[0].ms;
  for (std::span<const Entry> rest = entries; !rest.empty();) {
    const std::uint32_t ms = rest[0].ms;
    const std::size_t count = std::ranges::equal_range(rest, ms, {}, &Entry::ms).size();
    if (done < ms) write_block(file, {done, ms}, {}, types, has_delayed);
    done = events.time_s.empty() ? stop : ms + 1;
    write_block(file, {ms, done}, rest.first(count), types, has_delayed);
    rest = rest.subspan(count);
  }
  if (done < stop) write_block(file, {done, stop}, {}, types, has_delayed);
  file.number(0);
  file.flush();
}

}  // namespace recko::io
