#include "app/jobs/pet/scan/tables.hpp"

#include "app/jobs/pet/scan/setup.hpp"
#include "core/base/error.hpp"
#include "core/base/format.hpp"
#include "core/pet/scanner/scanners.hpp"

namespace recko::pet {
namespace {

Index crystal_count(const Geometry& geometry) {
  if (const auto* sinogram = std::get_if<Sinogram>(&geometry))
    return sinogram->rings * sinogram->crystals_per_ring;
  return std::llround(std::sqrt(static_cast<double>(rows_of(geometry))));
}

}  // namespace

void check_counts(const Run& run, const std::string& name, std::span<float> values,
                  const std::function<std::string(Index)>& place) {
  if (run.settings.data.clips()) {
    Index clipped = 0;
    for (float& value : values) {
      if (value >= 0 || !std::isfinite(value)) continue;
      value = 0;
      ++clipped;
    }
    if (clipped > 0)
      run.console.say("{}: {} negative values are set to 0", name, format_count(clipped));
  }
  if (const Index bad = io::first_bad_value(values); bad >= 0) {
    fail(Status::data, "{}: {} {}{}", name, place(bad), io::describe_bad_value(values[bad]),
         std::isfinite(values[bad]) ? R"(; data.negative_counts = "clip" would set it to 0)" : "");
  }
}

io::Bins table_from(const Run& run, const File& key) {
  const DataSettings& keys = run.settings.data;
  const bool is_normalisation = &key == &keys.normalisation;
  if (is_normalisation && !keys.normalisation_convention) {
    key.refuse(
        R"(needs data.normalisation_convention, "efficiency" or "inverse", because its file does not say)");
  }
  io::Bins bins = io::read_bins(
      *key, &key == &keys.prompts ? "/counts" : '/' + key.name().substr(keys.name().size() + 1));
  std::vector<float>& values = bins.values;
  const auto place = [&](Index i) {
    return fmt::format("bin {}{}", i % bins.rows(),
                       bins.frames > 1 ? fmt::format(" of frame {}", i / bins.rows()) : "");
  };
  if (!is_normalisation && &key != &keys.multiplicative) {
    check_counts(run, *key, values, place);
    return bins;
  }
  if (is_normalisation && keys.normalisation_convention.is(DataSettings::Normalisation::inverse)) {
    // Such files mark a gap with 0, with infinity, or with a huge number.
    for (float& value : values) value = value == 0 || value > 1e19F ? 0 : 1 / value;
  }
  if (const Index bad = io::first_bad_value(values); bad >= 0)
    fail(Status::data, "{}: {} {}", *key, place(bad), io::describe_bad_value(values[bad]));
  return bins;
}

std::vector<float> efficiencies_from(const Settings& settings, const Geometry& geometry) {
  const bool is_fitted = settings.data.is_fitted;
  if (is_fitted)
    refuse_any({settings.data.efficiencies},
               "would be applied twice: the normalisation holds them");
  const File& name = is_fitted ? settings.data.normalisation : settings.data.efficiencies;
  const Setting<Numbers>& dead_crystals = settings.scanner.dead_crystals;
  const auto* table = std::get_if<CrystalTable>(&geometry);
  const Index crystals = crystal_count(geometry);
  if (crystals == 0) refuse_any({name, dead_crystals}, "needs a scanner whose crystals are known");
  if (table == nullptr && !name && !dead_crystals) return {};
  std::vector<float> values(crystals, 1);
  if (name) {
    values = io::read_efficiencies(*name, crystals_of(geometry));
    if (std::ssize(values) != crystals)
      fail(Status::data, "{}: it has {} efficiencies, but the scanner has {} crystals", *name,
           values.size(), crystals);
    if (const Index bad = io::first_bad_value(values); bad >= 0)
      fail(Status::data, "{}: the efficiency of crystal {} {}", *name, bad,
           io::describe_bad_value(values[bad]));
  }
  for (Index i = 0; table != nullptr && i < crystals; ++i) {
    // Those that were fitted hold the table's already.
    const auto own = static_cast<float>(table->crystals[i].efficiency);
    values[i] *= is_fitted && own > 0 ? 1 : own;
  }
  for (const double dead : dead_crystals.value_or({})) {
    if (dead >= static_cast<double>(crystals))
      dead_crystals.refuse(
          fmt::format("has {}, but the scanner's crystals are 0 to {}", dead, crystals - 1));
    values[static_cast<Index>(dead)] = 0;
  }
  if (std::ranges::count(values, 1.0F) == crystals) values.clear();
  return values;
}

}  // namespace recko::pet
