#include "io/pet/images/sidecar.hpp"

#include <nlohmann/json.hpp>

#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/base/hash.hpp"
#include "core/pet/corrections/isotopes.hpp"
#include "io/files/text.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko::io {
namespace {

using Bids = nlohmann::ordered_json;

constexpr const char* checksum_field = "ConversionChecksum";

std::string text_of(const Bids& fields) {
  return fields.dump(2, ' ', false, Bids::error_handler_t::replace) + '\n';
}

Bids parsed(const std::string& text, const std::string& name) {
  const auto is_shallow = [&](int depth, Bids::parse_event_t, Bids&) {
    if (depth > 16) fail(Status::data, "{}: its brackets have over 16 levels", name);
    return true;
  };
  try {
    Bids fields = Bids::parse(text, is_shallow);
    if (!fields.is_object()) fail(Status::data, "{}: it is not a JSON object", name);
    return fields;
  } catch (const Bids::exception& error) {
    fail(Status::data, "{}: it is not valid JSON: {}", name, printable(error.what()));
  }
}

std::string checksum_of(Bids fields) {
  fields.erase(checksum_field);
  return to_text(Hash().add(text_of(fields)));
}

bool is_untouched(const Path& path) {
  try {
    const Bids fields = parsed(read_bids(path), path);
    return fields.contains(checksum_field) && fields[checksum_field] == checksum_of(fields);
  } catch (const Error&) {
    return false;
  }
}

void add_tracer(const ScanNotes& scan, Bids& fields) {
  std::string isotope = scan.isotope;
  std::erase(isotope, '-');
  for (const auto& [field, text] : {std::pair{"Manufacturer", scan.manufacturer},
                                    {"ManufacturersModelName", scan.scanner},
                                    {"TracerName", scan.tracer},
                                    {"TracerRadionuclide", isotope}}) {
    if (!text.empty()) fields[field] = text;
  }
  for (const auto& [field, value] : {std::pair{"RadionuclideHalfLife", scan.half_life_s},
                                     {"InjectedRadioactivity", scan.dose_mbq},
                                     {"BodyWeight", scan.weight_kg}}) {
    if (value > 0) fields[field] = value;
  }
  if (scan.dose_mbq > 0) fields["InjectedRadioactivityUnits"] = "MBq";
  if (scan.injection_s) fields["InjectionStart"] = *scan.injection_s;
}

void add_times(const ImageNotes& notes, Bids& fields) {
  if (const auto& clock = notes.scan.clock_s) {
    const Index s = modulo(std::llround(*clock), 86400);
    fields["TimeZero"] = fmt::format("{:02}:{:02}:{:02}", s / 3600, s / 60 % 60, s % 60);
  }
  if (!notes.scan.frames.empty()) fields["ScanStart"] = notes.scan.frames[0].start_s;
  for (const pet::Frame& frame : notes.scan.frames) {
    fields["FrameTimesStart"].push_back(frame.start_s);
    fields["FrameDuration"].push_back(frame.duration_s);
  }
  if (notes.decay_reference_s || !notes.method.empty()) {
    fields["ImageDecayCorrected"] = notes.decay_reference_s.has_value();
    fields["ImageDecayCorrectionTime"] = notes.decay_reference_s.value_or(0);
  }
  if (!notes.decay_factors().empty()) fields["DecayCorrectionFactor"] = notes.decay_factors();
}

void add_method(const ImageNotes& notes, Bids& fields) {
  for (const char* field :
       {"InjectedMass", "InjectedMassUnits", "SpecificRadioactivity", "SpecificRadioactivityUnits"})
    fields[field] = "n/a";
  fields["AcquisitionMode"] = notes.acquisition;
  fields["ReconMethodName"] = notes.method;
  fields["ReconMethodImplementationVersion"] = program_version();
  fields["ReconMethodParameterLabels"] =
      notes.subsets > 0 ? Bids::array({"subsets", "iterations"}) : Bids::array({"none"});
  if (notes.subsets > 0) {
    fields["ReconMethodParameterUnits"] = Bids::array({"none", "none"});
    fields["ReconMethodParameterValues"] = {notes.subsets, notes.iterations};
  }
  fields["ReconFilterType"] = notes.filter_fwhm_mm != Point{} ? "Gaussian" : "none";
  if (notes.filter_fwhm_mm != Point{}) fields["ReconFilterSize"] = notes.filter_fwhm_mm;
  fields["AttenuationCorrection"] = notes.attenuation;
  for (const double part : notes.scatter_fractions) fields["ScatterFraction"].push_back(100 * part);
  fields["CorrectedImage"] = notes.corrections;
}

void take_fields(const Bids& fields, ImageNotes& notes) {
  const auto take = [&]<class T>(const char* field, T& value) {
    if (fields.contains(field) && fields[field] != "n/a") value = fields[field].get<T>();
  };
  ScanNotes& scan = notes.scan;
  take("Manufacturer", scan.manufacturer);
  take("ManufacturersModelName", scan.scanner);
  take("TracerName", scan.tracer);
  if (const auto* isotope = pet::isotope_in(fields.value("TracerRadionuclide", "")))
    std::tie(scan.isotope, scan.half_life_s) = std::pair(isotope->name, isotope->half_life_s);
  take("RadionuclideHalfLife", scan.half_life_s);
  take("BodyWeight", scan.weight_kg);
  if (fields.value("InjectedRadioactivityUnits", "") == "MBq")
    take("InjectedRadioactivity", scan.dose_mbq);
  if (fields.contains("InjectionStart")) scan.injection_s = fields["InjectionStart"].get<double>();
  const std::string time = fields.value("TimeZero", "");
  if (const auto clock = parse_time_of_day(time)) scan.clock_s = clock;
  const auto starts = fields.value("FrameTimesStart", std::vector<double>());
  for (std::size_t i = 0; i < starts.size(); ++i)
    scan.frames.push_back({starts[i], fields.at("FrameDuration").at(i).get<double>()});
  if (fields.value("ImageDecayCorrected", false))
    notes.decay_reference_s = fields.at("ImageDecayCorrectionTime").get<double>();
  const std::string position = lower_case(fields.value("PatientPosition", ""));
  if (std::ranges::count(pet::position_names, position) > 0) scan.position = position;
  take("ScannerCentre", notes.isocentre_mm);
  take("CorrectedImage", notes.corrections);
  for (const double percent : fields.value("ScatterFraction", std::vector<double>()))
    notes.scatter_fractions.push_back(percent / 100);
}

}  // namespace

std::string to_bids(const ImageNotes& notes, const std::string& units) {
  Bids fields = Bids::object();
  if (!units.empty())
    fields["Units"] = units == "Bq/ml" ? "Bq/mL" : units == "SUV" ? "g/mL" : units;
  add_tracer(notes.scan, fields);
  add_times(notes, fields);
  if (!notes.method.empty()) add_method(notes, fields);
  if (!notes.scan.position.empty()) {
    std::string position = notes.scan.position;
    for (char& letter : position)
      letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    fields["PatientPosition"] = position;
  }
  if (notes.isocentre_mm != Point{}) fields["ScannerCentre"] = notes.isocentre_mm;
  if (!notes.given_fields.empty()) fields.update(parsed(notes.given_fields, "the sidecar"));
  return text_of(fields);
}

ImageNotes from_bids(const std::string& text, const std::string& name) {
  ImageNotes notes;
  notes.given_fields = text;
  if (text.empty()) return notes;
  try {
    take_fields(parsed(text, name), notes);
  } catch (const Bids::exception& error) {
    fail(Status::data, "{}: a field is not as PET-BIDS has it: {}", name, printable(error.what()));
  }
  return notes;
}

std::string read_bids(const Path& path) {
  const InputFile file(path);
  if (file.size() > 1 << 20) fail(Status::data, "{}: a sidecar may have at most 1 MB", file.name());
  return text_of(parsed(text_start(file, file.size()).text, file.name()));
}

Path sidecar_of(const Path& nifti) {
  const bool is_packed = lower_case(nifti.extension().string()) == ".gz";
  return (is_packed ? Path(nifti).replace_extension() : Path(nifti)).replace_extension(".json");
}

OutputFiles files_of_nifti(const Path& nifti) {
  const Path path = sidecar_of(nifti);
  // Two NIfTI files may share one, so it is listed only to be refused.
  if (InputLedger::find(path)) return {{nifti, path}};
  if (!is_present(path)) return {{nifti}};
  const bool is_own = is_untouched(path);
  InputLedger::release(path);
  return {{nifti}, is_own ? std::vector<Path>() : std::vector{path}};
}

void write_sidecar(Outputs& outputs, const Path& nifti, const Image& image) {
  const OutputFiles files = files_of_nifti(nifti);
  if (files.written.size() > 1) return;  // It is that of the image which is being converted.
  Bids fields = parsed(to_bids(image.notes, image.units), "the sidecar");
  fields["ConversionSoftware"] = "recko";
  fields["ConversionSoftwareVersion"] = program_version();
  fields[checksum_field] = checksum_of(fields);
  outputs.retire(nifti, files.outdated);
  OutputFile(outputs.add_over_own(sidecar_of(nifti))).write(text_of(fields));
}

}  // namespace recko::io
