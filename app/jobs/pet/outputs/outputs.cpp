#include "app/jobs/pet/outputs/outputs.hpp"

#include "app/jobs/pet/outputs/motion_outputs.hpp"
#include "app/run/exports.hpp"
#include "core/base/error.hpp"

namespace recko::pet {

namespace {

void check_dicom(const Settings& settings) {
  const auto& key = settings.image.patient_position;
  if (!patient_axes_of(settings) && !key && !settings.phantom.given())
    key.refuse("is needed for DICOM, which labels the patient's left and right");
  const auto patient = [](const ScanNotes& notes) {
    return notes.identity.contains("PatientID") ? notes.identity.at("PatientID") : "";
  };
  if (!patient(settings.header).empty() && !patient(settings.ct_header).empty() &&
      patient(settings.header) != patient(settings.ct_header))
    settings.data.mu_source().refuse(
        "has another PatientID than the counts, so a DICOM series would be filed under the wrong "
        "patient");
}

}  // namespace

bool is_region_table(const std::string& name) { return has_ending(name, ".csv"); }

bool is_report(const std::string& name) { return has_ending(name, ".html"); }

bool has_pictures(const Settings& settings) {
  return std::ranges::any_of(*settings.output.exports, [&](const std::string& name) {
    return is_report(name) || (has_ending(name, ".png") && !is_of_poses(settings, name));
  });
}

void write_corrections(const Settings& settings, const Inputs& inputs, io::Hdf5File& file) {
  if (!*settings.output.corrections) return;
  const Measurement& data = inputs.data().measurement;
  for (const auto& [name, values] :
       {std::pair{"/multiplicative", &data.multiplicative}, {"/additive", &data.additive}}) {
    if (values->given())
      io::write_bins(
          file, name,
          {values->values, values->frames, values->frames > 1, inputs.scan().matrix.geometry});
  }
  // So that it is not taken for a normalisation when it is read again.
  if (inputs.scan().solid_angle && data.multiplicative.given())
    file.set("/multiplicative", "lacks", "the solid angles");
}

void write_source(const Settings& settings, const Inputs& inputs, const io::Image& phantom,
                  io::Hdf5File& file) {
  io::write_image(file, "/phantom", phantom);
  if (!settings.data.attenuation.is("phantom")) return;
  const MuMap& mu = inputs.scan().needed_mu();
  io::Image map{mu.grid, mu.values, false, true, "1/cm"};
  for (float& value : map.values) value *= 10;
  io::write_image(file, "/attenuation", map);
}

void check_exports(const Settings& settings, io::Content content) {
  const OutputSettings& keys = settings.output;
  auto names = *keys.exports;
  const std::string& file = *keys.file;
  if (io::names_other_format(file)) {
    if (content == io::Content::image)
      keys.file.refuse("is always HDF5; list other formats in output.export");
    names.push_back(file);
  }
  for (const std::string& name : names) {
    if (content == io::Content::image && is_of_poses(settings, name)) continue;
    if (content == io::Content::image && is_region_table(name) && settings.regions.empty())
      keys.exports.refuse(fmt::format("has {}, but the deck has no [regions] to list there", name));
    if (content == io::Content::image && (is_report(name) || is_region_table(name))) continue;
    try {
      io::format_to_write(io::Location(name).path, content);
    } catch (const Error& error) {
      const bool lists_endings = error.status() == Status::usage && content == io::Content::image;
      (name == file ? io::Mention(keys.file) : io::Mention(keys.exports))
          .refuse(fmt::format("cannot have {}{}", error.what(),
                              lists_endings ? ", regions as .csv, and a report as .html" : ""));
    }
    if (io::format_to_write(io::Location(name).path, content).is_dicom) check_dicom(settings);
  }
}

}  // namespace recko::pet
