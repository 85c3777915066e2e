// What a result says of itself to other programs.

#include "app/jobs/pet/outputs/results.hpp"
#include "core/pet/corrections/isotopes.hpp"
#include "io/pet/images/sidecar.hpp"

namespace recko::pet {
namespace {

/// The deck's word counts before the files'.
ScanNotes scan_notes_of(const Settings& settings, const Inputs& inputs) {
  const CalibrationSettings& keys = settings.calibration;
  ScanNotes scan = settings.header;
  const auto axes = patient_axes_of(settings);
  scan.position = axes ? position_names[axes->position] : "";
  scan.half_life_s = inputs.calibration().half_life_s.value_or(scan.half_life_s);
  if (const Isotope* known = isotope_with(scan.half_life_s)) scan.isotope = known->name;
  scan.isotope = keys.isotope.value_or(scan.isotope);
  scan.dose_mbq = keys.dose_mbq.value_or(scan.dose_mbq);
  scan.weight_kg = weight_of(settings);
  if (keys.injection_s || keys.dose_mbq) scan.injection_s = injection_of(settings);
  if (settings.scanner.built_in.is(ScannerSettings::BuiltIn::mmr))
    std::tie(scan.manufacturer, scan.scanner) = std::pair("Siemens", "Biograph mMR");
  if (!inputs.data().frames.empty()) scan.frames = inputs.data().frames_of_images();
  scan.frames = timed_frames(scan);
  if (!settings.ct_header.identity.empty()) scan.identity = settings.ct_header.identity;
  return scan;
}

std::vector<std::string> corrections_of(const Settings& settings, const Inputs& inputs) {
  const Scan& scan = inputs.scan();
  const Data& data = inputs.data();
  const auto is_named = [](const File& key) { return key && !key.is("none"); };
  std::vector<std::string> names;
  for (const auto& [name, is_made] :
       {std::pair{"NORM",
                  scan.is_normalised || settings.data.normalisation || settings.data.efficiencies},
        {"ATTN", scan.mu || data.has_own_attenuation},
        {"SCAT", scan.estimates_scatter || is_named(settings.data.scatter) || data.has_own_scatter},
        {"RAN", is_named(settings.data.randoms) || data.has_own_randoms},
        {"MOTN", data.motion && (data.motion->table.size() > 0 || !data.motion->fields.empty())},
        {"DTIM", !data.live.empty()}}) {
    if (is_made) names.emplace_back(name);
  }
  return names;
}

}  // namespace

io::ImageNotes notes_of_result(const Run& run, const Inputs& inputs, const Results& results) {
  const Settings& settings = run.settings;
  io::ImageNotes notes =
      io::from_bids(settings.output.fields, settings.output.sidecar.value_or(""));
  const ScanNotes given = std::exchange(notes.scan, scan_notes_of(settings, inputs));
  if (std::ssize(notes.scan.frames) != results.image.frames()) notes.scan.frames.clear();
  if (given.clock_s && !notes.scan.clock_s) notes.scan.clock_s = given.clock_s;
  for (const auto text : {&ScanNotes::manufacturer, &ScanNotes::scanner, &ScanNotes::tracer}) {
    if (!(given.*text).empty()) notes.scan.*text = given.*text;
  }
  const Calibration& calibration = inputs.calibration();
  notes.decay_reference_s =
      calibration.half_life_s ? std::optional(calibration.reference_s) : std::nullopt;
  notes.isocentre_mm = settings.image.isocentre_mm.value_or({});
  notes.method = settings.solver.method(results.subsets);
  if (inputs.data().tof_kernel() != nullptr) notes.method += "-TOF";
  notes.iterations = results.iterations;
  notes.subsets = settings.solver.is_fbp() ? 0 : results.subsets;
  notes.gates = std::max<Index>(1, inputs.data().gates / inputs.data().frames_in_image());
  notes.filter_fwhm_mm = settings.output.filter_fwhm_mm.value_or({});
  notes.acquisition = settings.data.events ? "list mode" : "histogram";
  notes.attenuation = settings.data.ct                    ? "CT"
                      : inputs.scan().mu                  ? "mu map"
                      : inputs.data().has_own_attenuation ? "factors of the events"
                      : settings.data.multiplicative      ? "none, unless the given factors hold it"
                                                          : "none";
  notes.corrections = corrections_of(settings, inputs);
  notes.scatter_fractions.clear();
  for (const FrameScatter& frame : results.scatter.frames)
    notes.scatter_fractions.push_back(frame.fraction /
                                      static_cast<double>(inputs.data().frames_in_image()));
  notes.scatter_fractions = inputs.data().summed_by_image(notes.scatter_fractions);
  return notes;
}

}  // namespace recko::pet
