#include "app/jobs/pet/scan/scan.hpp"
#include "app/jobs/pet/scan/setup.hpp"
#include "core/base/error.hpp"
#include "core/pet/corrections/isotopes.hpp"

namespace recko::pet {
namespace {

/// From the deck's own numbers, and then from the data's.
Calibration given_calibration(const Run& run, const Events* events, std::optional<ModelKind> model,
                              const Grid& grid) {
  const CalibrationSettings& keys = run.settings.calibration;
  Calibration calibration{keys.factor.optional(), keys.half_life_s.optional(), *keys.reference_s, 1,
                          model == ModelKind::stir ? grid.voxel_mm[0] : 1};
  if (!*keys.from_file) return calibration;
  const io::ScanNotes& header = run.settings.header;
  const bool has_duration =
      run.settings.frames.given() ||
      (events != nullptr ? events->duration_s > 0 : !timed_frames(header).empty());
  const double half_life = events != nullptr && events->half_life_s > 0 ? events->half_life_s
                           : has_duration                               ? header.half_life_s
                                                                        : 0;
  if (half_life > 0 && !keys.isotope)
    calibration.half_life_s = run.resolved.get_or(keys.half_life_s, half_life);
  if (events == nullptr || keys.factor) return calibration;
  const double ratio = events->branching_ratio > 0 ? events->branching_ratio : 1;
  if (events->calibration_factor == 0 || replaces_own_normalisation(run.settings, *events)) {
    calibration.branching_ratio = ratio;
  } else if (model == ModelKind::detector) {
    keys.factor.refuse(
        "is needed, or calibration.from_file = false: the events' own factor is for a matrix in "
        "mm, and the detector model is in mm^3");
  } else if (events->notes.stands_for_deck && events->branching_ratio == 0 && !keys.isotope) {
    run.console.say(
        "calibration: the events have a factor, so calibration.isotope would give Bq/ml");
  } else {
    calibration.factor = events->branching_ratio == 0 && keys.isotope
                             ? events->calibration_factor
                             : run.resolved.get_or(keys.factor, events->calibration_factor / ratio);
  }
  return calibration;
}

/// The dose for each gram, at the reference time.
double suv_unit(const Run& run, const Calibration& calibration) {
  const CalibrationSettings& keys = run.settings.calibration;
  if (!calibration.factor)
    run.settings.output.units.refuse("needs calibration.factor, or a normalisation that has one");
  if (!calibration.half_life_s) keys.isotope.refuse("is needed for SUV");
  const ScanNotes& header = run.settings.header;
  const auto given = [&](const Setting<double>& key, double own) {
    return own > 0 ? run.resolved.get_or(key, own) : *key;
  };
  const double waited_s =
      calibration.reference_s - run.resolved.get_or(keys.injection_s, injection_of(run.settings));
  if (std::abs(waited_s) > 30 * *calibration.half_life_s)
    keys.injection_s.refuse("is over 30 half-lives from calibration.reference_s");
  const double unit = 1000 * given(keys.dose_mbq, header.dose_mbq) *
                      std::exp2(-waited_s / *calibration.half_life_s) /
                      given(keys.weight_kg, weight_of(run.settings));
  run.console.say(
      "SUV: 1 is {:.5g} Bq/ml, for a dose that was measured {:g} s before the reference time", unit,
      waited_s);
  return unit;
}

}  // namespace

double injection_of(const Settings& settings) {
  const CalibrationSettings& keys = settings.calibration;
  return keys.injection_s.value_or(settings.header.injection_s.value_or(*keys.reference_s));
}

double weight_of(const Settings& settings) {
  return settings.calibration.weight_kg.value_or(
      (settings.header.weight_kg > 0 ? settings.header : settings.ct_header).weight_kg);
}

Calibration calibration_from(const Run& run, const Events* events, const Scan& scan) {
  const CalibrationSettings& keys = run.settings.calibration;
  Calibration calibration = given_calibration(run, events, scan.model, scan.grid);
  const bool file_has_ratio = *keys.from_file && events != nullptr && events->branching_ratio > 0;
  if (scan.fitted_calibration && !keys.factor) {
    const Isotope* named = *keys.from_file ? isotope_in(run.settings.header.isotope) : nullptr;
    if (!keys.isotope && !file_has_ratio && named == nullptr) {
      run.console.say(
          "calibration: the normalisation has a factor, so calibration.isotope would give Bq/ml");
    } else {
      calibration.factor = scan.fitted_calibration;
      if (named != nullptr) calibration.branching_ratio = named->branching_ratio;
      if (file_has_ratio) calibration.branching_ratio = events->branching_ratio;
    }
  }
  if (keys.isotope) {
    const Isotope& isotope = *std::ranges::find(isotopes, *keys.isotope, &Isotope::name);
    calibration.half_life_s = keys.half_life_s.value_or(isotope.half_life_s);
    // The ratio of a file is already in its factor.
    if (keys.factor || !file_has_ratio) calibration.branching_ratio = isotope.branching_ratio;
  }
  if (run.settings.output.units.is("suv")) calibration.unit_bq_per_ml = suv_unit(run, calibration);
  return calibration;
}

std::vector<double> scales_from(const Run& run, const Calibration& calibration,
                                std::span<const Frame> frames) {
  if (!calibration.gives_rates() && calibration.branching_ratio == 1) return {};
  if (calibration.gives_rates() && (frames.empty() || frames[0].duration_s <= 0))
    run.settings.frames.duration_s.refuse(
        "is needed for [calibration], because the data do not give it");
  const auto decay = [&](const Frame& frame) {
    return frame.duration_s / calibration.decayed_seconds(frame);
  };
  std::vector<double> scales;
  for (const Frame& frame : frames) {
    if (calibration.half_life_s && !(decay(frame) > 1e-9 && decay(frame) < 1e9)) {
      run.settings.calibration.half_life_s.refuse(
          fmt::format("puts the frame at {:g} s over 30 half-lives from calibration.reference_s",
                      frame.start_s));
    }
    scales.push_back(calibration.scale(frame));
  }
  if (calibration.half_life_s)
    run.console.say("decay: the frames are corrected by {:.4g} to {:.4g}", decay(frames.front()),
                    decay(frames.back()));
  return scales;
}

std::string units_of(const Calibration& calibration, std::optional<ModelKind> model) {
  if (calibration.factor) return calibration.unit_bq_per_ml == 1 ? "Bq/ml" : "SUV";
  const std::string entry = model == ModelKind::detector ? "mm^3" : model ? "mm" : "matrix unit";
  if (calibration.gives_rates()) return "counts per second and " + entry;
  return "counts per " + (model == ModelKind::stir ? "x voxel size" : entry);
}

}  // namespace recko::pet
