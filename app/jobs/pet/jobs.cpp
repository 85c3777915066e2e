#include "app/jobs/pet/jobs.hpp"

#include <cmath>
#include <numeric>

#include "app/jobs/pet/files/files.hpp"
#include "app/jobs/pet/settings/settings.hpp"

namespace recko::pet {
namespace {

std::vector<Phase> pet_phases() {
  using enum Phase;
  return {read, simulate, scatter, build, copy, sensitivity, forward, back, reduce, update, write};
}

/// Noise-free counts determine the image, so MLEM approaches the phantom.
KnownAnswer recovered_sphere() {
  return {"a sphere from its noise-free counts",
          "job = 'pet'\n"
          "[scanner]\nrings = 3\nmodules = 10\ncrystals_per_module = 4\ncrystal_size_mm = [2, 2]\n"
          "[scanner.layers]\nradius_mm = 15\ndepth_mm = 4\n"
          "[image]\nshape = [7, 7, 3]\nvoxel_size_mm = [2, 2, 2]\n"
          "[phantom]\nkind = 'sphere'\nradius_mm = 3\ncentre_mm = [2, -2, 0]\n"
          "[simulation]\nnoise = false\n[solver]\niterations = 200\n",
          0.02, [](const io::Hdf5File& result) {
            const auto image = result.read<double>("/image");
            const auto phantom = result.read<double>("/phantom");
            double distance = 0;
            double norm = 0;
            for (std::size_t j = 0; j < image.size(); ++j) {
              distance += std::pow(image[j] - phantom.at(j), 2);
              norm += std::pow(phantom[j], 2);
            }
            return std::sqrt(distance / norm);
          }};
}

/// Of the six lines between four crystals, the two diameters cross the image, each for 10 mm.
constexpr const char* four_crystals =
    "[scanner]\nrings = 1\nmodules = 4\ncrystal_size_mm = [2, 2]\n"
    "[scanner.layers]\nradius_mm = 20\ndepth_mm = 4\n"
    "[image]\nshape = [5, 5, 1]\nvoxel_size_mm = [2, 2, 2]\n[matrix]\nmodel = 'ray'\n";

double error_of_sum(const io::Hdf5File& result, const std::string& dataset, double expected) {
  const auto values = result.read<double>(dataset);
  return std::abs(std::accumulate(values.begin(), values.end(), 0.0) / expected - 1);
}

KnownAnswer chord_lengths() {
  return {"the lengths of two chords through a square",
          std::string("job = 'pet-matrix'\n") + four_crystals, 1e-6,
          [](const io::Hdf5File& result) { return error_of_sum(result, "/matrix/data", 20); }};
}

KnownAnswer uniform_counts() {
  return {"the counts along two chords through a uniform square",
          std::string("job = 'pet-simulate'\n") + four_crystals +
              "[phantom]\nkind = 'cylinder'\nradius_mm = 10\nlength_mm = 10\nactivity = 3\n"
              "[simulation]\nnoise = false\n",
          1e-6, [](const io::Hdf5File& result) { return error_of_sum(result, "/counts", 60); }};
}

}  // namespace

JobKind reconstruction_kind() {
  return {.name = "pet",
          .summary = "Reconstructs an image.",
          .keys = keys,
          .exclusions = exclusions(true, true),
          .make = make_reconstruction,
          .phases = pet_phases(),
          .known_answer = recovered_sphere,
          .kept_settings = kept_settings,
          .claim = claim_file,
          .describe = describe_file,
          .convert = convert_file,
          .note_parts = io::note_parts_as_input};
}

JobKind matrix_kind() {
  return {.name = "pet-matrix",
          .summary = "Writes the system matrix.",
          .content = "matrix",
          .uses_gpu = false,
          .keys = keys,
          .exclusions = exclusions(false, false),
          .make = make_matrix_job,
          .phases = pet_phases(),
          .known_answer = chord_lengths,
          .names_other_format = io::names_other_format};
}

JobKind simulation_kind() {
  return {.name = "pet-simulate",
          .summary = "Projects a phantom and draws counts.",
          .content = "simulation",
          .uses_gpu = false,
          .gpu_key = "scanner.energy_window_kev",
          .keys = keys,
          .exclusions = exclusions(true, false),
          .make = make_simulation_job,
          .phases = pet_phases(),
          .known_answer = uniform_counts,
          .names_other_format = io::names_other_format};
}

JobKind normalisation_kind() {
  using enum Phase;
  return {.name = "pet-normalise",
          .summary = "Finds a scanner's efficiencies from a scan of a known source.",
          .content = "normalisation",
          .keys = keys,
          .exclusions = exclusions(true, false),
          .make = make_normalisation_job,
          .phases = {read, scatter, forward, fit, write}};
}

}  // namespace recko::pet
