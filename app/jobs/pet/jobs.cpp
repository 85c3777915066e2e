#include "app/jobs/pet/jobs.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "app/jobs/pet/files/files.hpp"
#include "app/jobs/pet/settings/settings.hpp"
#include "core/pet/image/regions.hpp"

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
            return relative_error(result.read<float>("/image"), result.read<float>("/phantom"));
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

constexpr Index ring_crystals = 32;

double planted_efficiency(Index crystal) { return 1 + 0.2 * std::sin(0.9 * crystal * crystal); }

/// A centred source looks the same from every crystal, so only the efficiencies break the symmetry.
void write_ring_counts(const io::Path& folder) {
  std::vector<float> counts(ring_crystals * ring_crystals);
  io::OutputFile table(folder / "ring.txt");
  for (Index a = 0; a < ring_crystals; ++a) {
    const double angle = 2 * std::numbers::pi * a / ring_crystals;
    table.write(fmt::format("{} {} 0\n", 22 * std::cos(angle), 22 * std::sin(angle)));
    for (Index b = a + 1; b < ring_crystals; ++b) {
      const double offset = 22 * std::cos(std::numbers::pi * (b - a) / ring_crystals);
      const double chord = 2 * std::sqrt(std::max(0.0, 144 - offset * offset));
      counts[a * ring_crystals + b] = 1e4 * chord * planted_efficiency(a) * planted_efficiency(b);
    }
  }
  io::Hdf5File(folder / "ring-counts.h5", io::Hdf5File::Mode::create).write("/counts", counts);
}

KnownAnswer planted_efficiencies() {
  return {"the efficiencies of a ring from noise-free counts",
          "job = 'pet-normalise'\n[data]\nprompts = 'ring-counts.h5'\n"
          "[scanner]\ncrystals = 'ring.txt'\n[matrix]\nmodel = 'ray'\n"
          "[image]\nshape = [104, 104, 1]\nvoxel_size_mm = [0.25, 0.25, 2]\n"
          "[phantom]\nkind = 'cylinder'\nradius_mm = 12\nlength_mm = 2\n",
          0.01,
          [](const io::Hdf5File& result) {
            auto ratios = result.read<double>("/efficiencies");
            for (Index i = 0; i < ring_crystals; ++i) ratios.at(i) /= planted_efficiency(i);
            return std::ranges::max(ratios) / std::ranges::min(ratios) - 1;
          },
          write_ring_counts};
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
          .draft = draft_deck,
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
          .phases = {read, scatter, forward, fit, write},
          .known_answer = planted_efficiencies};
}

}  // namespace recko::pet
