#include "app/jobs/pet/settings/settings.hpp"
#include "core/pet/corrections/isotopes.hpp"

namespace recko::pet {

io::Schema physics_keys() {
  using enum io::Key::Type;
  io::Key isotope = io::one_of("calibration.isotope", "",
                               "Gives the half-life, and the positrons for each decay.", {});
  for (const Isotope& known : isotopes) isotope.choices.emplace_back(known.name);
  return {
      {"data.ct", input, "", "In place of a mu map: a CT image in Hounsfield units, on any grid."},
      {"data.ct_kvp", real, "", "The voltage of its tube. It is needed with a CT other than DICOM.",
       80, 140},
      {"data.singles", input, "",
       "The mean rate of singles in each frame, for each crystal or module: HDF5 or a text table."},
      {"scanner.energy_window_kev", reals, "",
       "Its two ends. With a mu map, it turns the estimate of scatter on.", 50, 2000, 2},
      {"scanner.energy_resolution", real, "",
       "The FWHM over the energy, at 511 keV. It is needed with a window.", 0.001, 0.6},
      {"scanner.coincidence_window_ns", real, "",
       "Its whole width, twice tau, for randoms from singles.", 1e-3, 1e4},
      {"scatter.detectors", integers, "",
       "The coarse detectors around the scanner and along it. By default 64, and from 3 to 16.", 1,
       256, 2},
      {"scatter.voxel_mm", real, "",
       "The distance between scatter points. By default it gives some 2,000.", 0.01, 1e3},
      {"scatter.multiple", boolean, "true",
       "Whether to add the photons that scatter more than once."},
      {"dead_time.singles_ns", real, "",
       "Of a module, or of a crystal if there are no modules. It needs `data.singles`, or an mMR's "
       "own.",
       0, 1e9},
      {"dead_time.prompts_ns", real, "", "Of the whole scanner, for each prompt.", 0, 1e9},
      {"dead_time.paralysable", boolean, "false",
       "Whether an arrival that is lost makes the dead time start again."},
      isotope,
      {"calibration.dose_mbq", real, "",
       "The activity that was injected, for SUV. By default the file's.", 1e-9, 1e6},
      {"calibration.injection_s", real, "",
       "When it had that activity, on the frames' clock. By default the file's time, or else "
       "`calibration.reference_s`.",
       -1e12, 1e12},
      {"calibration.weight_kg", real, "",
       "Of the subject, for SUV. By default that of the file or the CT.", 1e-4, 1e3},
      io::one_of("output.units", "\"activity\"",
                 "`suv` divides Bq/ml by the dose for each gram of body weight.",
                 {"activity", "suv"}),
      {"simulation.photons", boolean, "false",
       "Make `pet-simulate` track photons through the mu map and the crystals, and write events."},
  };
}

}  // namespace recko::pet
