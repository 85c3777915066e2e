#include "app/jobs/pet/inputs/normalisation_file.hpp"

#include "io/files/numbers.hpp"
#include "io/hdf5/recko_file.hpp"

namespace recko::pet {
namespace {

std::string dataset_of(int kind) { return std::string("/") + PairFactors::names[kind]; }

/// Those of a stored matrix may be unknown.
std::string model_of(const Scan& scan) {
  return scan.matrix.model.empty() ? "unknown" : scan.matrix.model;
}

}  // namespace

void write_normalisation(const Scan& scan, const Normalisation& fitted,
                         std::optional<double> factor, io::Hdf5File& file) {
  io::write_geometry(file, scan.matrix.geometry);
  file.write("/efficiencies", fitted.efficiencies);
  file.set("/", "model", model_of(scan));
  if (factor) file.set("/", "calibration_factor", *factor);
  for (int kind = 0; kind < 2; ++kind) {
    file.write(dataset_of(kind), fitted.factors.values[kind]);
    file.set(dataset_of(kind), "step_mm", fitted.factors.steps_mm[kind]);
  }
  const Index modules = fitted.factors.modules();
  std::vector<float> blocks = fitted.factors.values[2];
  for (Index i = 0; i < modules * modules; ++i) {
    if (i / modules > i % modules) blocks[i] = blocks[i % modules * modules + i / modules];
  }
  file.write<float>(dataset_of(2), blocks, {modules, modules});
}

void read_normalisation(const Run& run, Scan& scan) {
  const File& key = run.settings.data.normalisation;
  const io::Hdf5File file(io::Location(*key).path, io::Hdf5File::Mode::read);
  const auto* pairs = dynamic_cast<const PairLines*>(scan.lines.get());
  if (pairs == nullptr || pairs->table().clusters > 0)
    key.refuse(
        "is a result of pet-normalise, which serves only counts of single pairs of crystals");
  refuse_any({run.settings.data.normalisation_convention},
             "does not apply to a result of pet-normalise");
  if (const std::string model = file.text("/", "model").value_or(""); model != model_of(scan))
    fail(Status::data,
         R"({}: it was fitted with the model "{}", but this deck has "{}"; use the same in both)",
         *key, model, model_of(scan));
  PairFactors factors;
  for (int kind = 0; kind < 3; ++kind) {
    factors.values[kind] = file.read<float>(dataset_of(kind));
    if (kind < 2) factors.steps_mm[kind] = io::read_reals(file, dataset_of(kind), "step_mm", 1)[0];
    const bool fits = kind < 2
                          ? factors.steps_mm[kind] > 1e-6
                          : factors.modules() * factors.modules() == std::ssize(factors.values[2]);
    if (!fits || factors.values[kind].empty() || io::first_bad_value(factors.values[kind]) >= 0)
      fail(Status::data, "{}: {} is damaged", *key, dataset_of(kind));
  }
  if (!factors.are_all_one()) scan.pair_factors = std::move(factors);
  if (!file.numbers("/", "calibration_factor")) return;
  scan.fitted_calibration = io::read_reals(file, "/", "calibration_factor", 1)[0];
  if (!(*scan.fitted_calibration > 0))
    fail(Status::data, "{}: its calibration_factor is not positive", *key);
}

}  // namespace recko::pet
