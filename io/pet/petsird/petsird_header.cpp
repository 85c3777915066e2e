#include <numeric>

#include "core/base/error.hpp"
#include "core/pet/corrections/isotopes.hpp"
#include "io/files/memory.hpp"
#include "io/files/text.hpp"
#include "io/pet/petsird/petsird.hpp"

namespace recko::io {
namespace {

/// Empty if the file has none.
std::vector<float> edges_in(const YardlReader& file, const Json& list, std::size_t i,
                            const char* field) {
  auto edges = i < list.size() ? floats_in(list[i]["edges"]) : std::vector<float>();
  const auto is_wild = [](float edge) { return !(std::abs(edge) < 1e9F); };
  if (edges.size() == 1 || std::ranges::any_of(edges, is_wild) || !std::ranges::is_sorted(edges))
    fail(Status::data, "{}: its {} are not finite and in order", file.name(), field);
  return edges;
}

/// Several types of module have the mean of their windows, by their crystals.
void read_energies(const YardlReader& file, const Json& scanner, PetsirdHeader& header) {
  const std::vector<float> resolutions = floats_in(scanner["energyResolutionAt511"]);
  std::array<double, 3> means{};
  bool is_known = resolutions.size() == header.types.size();
  for (std::size_t t = 0; t < header.types.size(); ++t) {
    const auto edges = edges_in(file, scanner["eventEnergyBinEdges"], t, "eventEnergyBinEdges");
    header.types[t].energies = std::max<Index>(1, std::ssize(edges) - 1);
    if (header.types[t].energies > 127)
      fail(Status::data, "{}: it has over 127 bins of energy", file.name());
    require_memory(8 * static_cast<double>(header.types[t].bins()), file.name());
    is_known = is_known && !edges.empty() && edges[0] >= 50;
    if (!is_known) continue;
    const std::array own{edges[0], std::min(edges.back(), 2000.0F), resolutions[t]};
    for (int k = 0; k < 3; ++k)
      means[k] += own[k] * static_cast<double>(header.types[t].crystals()) /
                  static_cast<double>(header.table.size());
  }
  if (!is_known) return;
  header.events.notes.window_kev = {means[0], means[1]};
  if (means[2] >= 0.001 && means[2] <= 0.6) header.events.notes.energy_resolution = means[2];
}

void read_timing(const YardlReader& file, const Json& scanner, PetsirdHeader& header) {
  std::vector<double> widths;
  std::vector<double> resolutions;
  pet::EventHeader& events = header.events;
  for (std::size_t a = 0; a < header.types.size(); ++a) {
    const Json& rows = scanner["tofBinEdges"];
    const Json& listed = scanner["tofResolution"];
    const auto own = a < listed.size() ? floats_in(listed[a]) : std::vector<float>();
    auto& middles = header.tof_ps.emplace_back(a + 1);
    for (std::size_t b = 0; b <= a; ++b) {
      const auto edges = edges_in(file, a < rows.size() ? rows[a] : Json(), b, "tofBinEdges");
      for (std::size_t i = 1; i < edges.size(); ++i) {
        middles[b].push_back(
            static_cast<float>((0.5 * edges[i - 1] + 0.5 * edges[i]) / pet::mm_per_ps));
        widths.push_back((edges[i] - edges[i - 1]) / pet::mm_per_ps);
      }
      header.has_tof = header.has_tof || edges.size() > 2;
      events.has_mixed_tof = events.has_mixed_tof || edges.size() <= 2;
      resolutions.push_back(b < own.size() && own[b] > 0 && own[b] < 1e5 ? own[b] / pet::mm_per_ps
                                                                         : 0);
      if (edges.empty()) {
        middles[b] = {0};
        continue;
      }
      events.tof_window_ps =
          std::max(events.tof_window_ps, (edges.back() - edges[0]) / pet::mm_per_ps);
    }
  }
  const auto differ = [](const std::vector<double>& values) {
    return std::ranges::max(values) > 1.1 * std::ranges::min(values);
  };
  const auto mean = [](const std::vector<double>& values) {
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
  };
  events.has_mixed_tof =
      header.has_tof && (events.has_mixed_tof || differ(widths) || differ(resolutions));
  if (!header.has_tof) events.tof_window_ps = 0;
  if (!header.has_tof || events.has_mixed_tof) return;
  events.tof_bin_ps = mean(widths);
  events.tof_fwhm_ps = mean(resolutions);
}

std::string position_in(const Json& orientation) {
  const auto is = [&](const char* sequence, int posture) {
    const Json& code = orientation[sequence];
    return code["codeValue"] == pet::postures[posture][0] ||
           lower_case(code["codeMeaning"].get<std::string>()) == pet::postures[posture][1];
  };
  constexpr const char* gantry = "patientGantryRelationshipCodeSequence";
  constexpr const char* side = "patientOrientationModifierCodeSequence";
  if ((!is(gantry, 0) && !is(gantry, 1)) || (!is(side, 2) && !is(side, 3))) return "";
  return {is(gantry, 0) ? 'h' : 'f', 'f', is(side, 2) ? 's' : 'p'};
}

double amount_in(const Json& value) {
  return value.get<double>() > 0 && value.get<double>() < 1e12 ? value.get<double>() : 0;
}

void read_exam(const Json& exam, pet::EventHeader& events) {
  ScanNotes& notes = events.notes;
  notes.position = position_in(exam["patientOrientation"]);
  notes.weight_kg = amount_in(exam["patient"]["patientsWeight"]);
  notes.identity = {{"PatientID", exam["patient"]["patientID"]},
                    {"PatientSex", exam["patient"]["patientsSex"]},
                    {"StudyInstanceUID", exam["studyInstanceUID"]}};
  std::erase_if(notes.identity, [](const auto& entry) { return entry.second.empty(); });
  const auto seconds = [](const Json& ns) { return ns.is_null() ? 0 : 1e-9 * ns.get<double>(); };
  if (const double start = seconds(exam["startOfAcquisition"]); start > 0) notes.clock_s = start;
  // Several tracers have no one half-life.
  if (exam["radiopharmaceuticals"].size() != 1) return;
  const Json& tracer = exam["radiopharmaceuticals"][0];
  notes.tracer =
      printable(tracer["radiopharmaceuticalCodeSequence"]["codeMeaning"].get<std::string>());
  notes.dose_mbq = amount_in(tracer["radionuclideTotalDose"]);
  if (const double start = seconds(tracer["radiopharmaceuticalStartDateTime"]);
      start > 0 && notes.clock_s)
    notes.injection_s = start - *notes.clock_s;
  for (const char* field : {"codeMeaning", "codeValue"}) {
    const auto* isotope =
        pet::isotope_in(tracer["radionuclideCodeSequence"][field].get<std::string>());
    if (isotope == nullptr) continue;
    notes.isotope = isotope->name;
    events.half_life_s = isotope->half_life_s;
    events.branching_ratio = isotope->branching_ratio;
  }
}

}  // namespace

PetsirdHeader::PetsirdHeader(YardlReader& file) {
  const Json header = file.value("PETSIRD.Header");
  const Json& scanner = header["scanner"];
  table = petsird_crystals(file, scanner["scannerGeometry"], types);
  read_energies(file, scanner, *this);
  read_timing(file, scanner, *this);
  read_petsird_efficiencies(file, scanner["detectionEfficiencies"], *this);
  events.notes.scanner = printable(scanner["modelName"].get<std::string>());
  events.notes.stands_for_deck = true;
  events.notes.is_off_its_ct =
      !scanner["gantryAlignment"].is_null() && !is_at_rest(scanner["gantryAlignment"]);
  if (header["exam"].is_null()) return;
  read_exam(header["exam"], events);
  for (const Json& signal : header["exam"]["externalSignals"])
    signal_types[signal["id"].get<Index>()] = signal["type"].get<Index>();
}

bool is_at_rest(const Json& transform) {
  return floats_in(transform["matrix"]) == std::vector<float>{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};
}

}  // namespace recko::io
