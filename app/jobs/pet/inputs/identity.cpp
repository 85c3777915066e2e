// The marks by which a checkpoint, or a stored sensitivity, is known to be of the same inputs.

#include <fmt/ranges.h>

#include <numeric>

#include "app/jobs/pet/inputs/inputs.hpp"
#include "core/base/vectors.hpp"

namespace recko::pet {
namespace {

/// Each row's length, and the entries of a few.
Hash sample_of(const RowSource& source) {
  Hash hash;
  std::vector<Index> sample;
  for (Index row = 0, seen = 0; row < source.rows(); ++row) {
    hash.add(source.expected_entries(row));
    if (source.expected_entries(row) > 0 && seen++ % (source.rows() / 256 + 1) == 0)
      sample.push_back(row);
  }
  RowBuffer buffer;
  for_each_batch(source, sample, cached_batch_entries, [&](Index, std::span<const Index> batch) {
    buffer.clear();
    source.read(batch, buffer);
    hash.add(buffer.all().columns).add(buffer.all().values);
  });
  return hash;
}

/// To a micrometre, so that it does not depend on the last bits of a sine.
Hash hash_of(const CrystalTable& table) {
  Hash hash;
  for (const Crystal& crystal : table.crystals) {
    for (const double mm : {crystal.centre[0], crystal.centre[1], crystal.centre[2],
                            crystal.shift_mm, crystal.depth_mm})
      hash.add(std::llround(1e3 * mm + 0.123));
    hash.add(crystal.module);
  }
  // For crystals that face the axis, the two ways to measure the angle are one.
  const auto askew = [](const Crystal& crystal) {
    return crystal.turned ||
           norm(difference(crystal.axis, unit({crystal.centre[0], crystal.centre[1], 0}))) > 1e-5;
  };
  if (table.angle_between_axes && std::ranges::any_of(table.crystals, askew)) hash.add(Index{1});
  if (table.max_ring_difference < max_crystals) hash.add(table.max_ring_difference);
  return hash.add(table.min_module_distance)
      .add(std::llround(1e3 * table.min_angle_deg))
      .add(std::llround(1e3 * table.max_axial_mm));
}

/// Of all factors, given the hash of those that come in tables.
std::string exact_mark(Hash tables, const Scan& scan) {
  if (scan.mu) tables.add(scan.mu->values).add(scan.mu->grid.voxel_mm).add(scan.mu->grid.origin_mm);
  return to_text(tables.add(scan.efficiencies));
}

}  // namespace

void Inputs::identify(const Settings& settings) {
  // A mu map may be large enough for these to be worth other threads.
  const Hash tables = data_ ? data_->factors : Hash();
  exact_mark_ = std::async(std::launch::async, exact_mark, tables, std::cref(scan_));
  factor_mark_ = std::async(std::launch::async, &Inputs::rounded_mark, this,
                            settings.data.factors().empty() ? Hash() : tables);

  const Grid& grid = scan_.grid;
  const auto* pairs = dynamic_cast<const PairLines*>(scan_.lines.get());
  identity_["geometry"] = fmt::format(
      "{} {:.6g} {:.6g} {} {}", fmt::join(grid.shape, " "), fmt::join(grid.voxel_mm, " "),
      fmt::join(grid.origin_mm, " "), scan_.matrix.rows->rows(),
      pairs != nullptr && !scan_.description.empty() ? to_text(hash_of(pairs->table())) : "");

  if (!data_) return;
  const Measurement& data = data_->measurement;
  Hash hash = data_->identity;
  if (data_->motion || data_->gates > 1) hash.add(data_->motion_mark.value());
  if (const auto& whole = data_->surroundings) hash.add(whole->grid.shape);
  // Terms that were fitted, and scales, can differ between CPUs in their last digits.
  hash.add(data.counts.values).add(fmt::format("{:.6g}", fmt::join(data.scales, " ")));
  data.groups ? hash.add(fmt::format("{:.4g}", std::accumulate(data.additive.values.begin(),
                                                               data.additive.values.end(), 0.0)))
              : hash.add(data.additive.values);
  identity_["data"] = to_text(hash);
}

std::string Inputs::rounded_mark(Hash rounded) const {
  for (int kind = 0; kind < 3 && scan_.pair_factors; ++kind)
    rounded.add(scan_.pair_factors->values[kind]);
  if (data_ && data_->motion) rounded.add(data_->motion_mark.value());
  if (scan_.own_factors) rounded.add(scan_.own_mark.value());
  if (scan_.mu) {
    rounded.add(scan_.mu->values);
    for (const Point& point : {scan_.mu->grid.voxel_mm, scan_.mu->grid.origin_mm}) {
      for (const double mm : point) rounded.add(std::llround(1e3 * mm + 0.123));
    }
  }
  return to_text(rounded.add(scan_.efficiencies));
}

bool Inputs::has_factors(const Settings& settings, const std::string& mark) const {
  if (mark == factor_mark()) return true;
  if (!settings.data.factors().empty() || scan_.pair_factors || scan_.own_factors)
    return mark == exact_mark(data_->factors, scan_);
  // Without tables, bins hash an empty list, and events nothing.
  return mark == exact_mark({}, scan_) ||
         mark == exact_mark(Hash().add(std::vector<float>()), scan_);
}

std::map<std::string, std::string> Inputs::identity() const {
  auto parts = identity_;
  if (data_) parts["factors"] = exact_mark_.get();
  parts["matrix"] =
      scan_.description.empty() ? to_text(sample_of(*scan_.matrix.rows)) : scan_.description;
  return parts;
}

std::vector<float> stored_sensitivity(const Run& run, const Inputs& inputs) {
  const io::Location location(*run.settings.data.sensitivity);
  std::vector<float> values =
      image_from(run.settings, run.settings.data.sensitivity, inputs.grid(), 1, "/sensitivity")
          .values;
  if (std::ranges::max(values) == 0)
    fail(Status::data, "{}: the sensitivity is all zero", location.text());
  if (!io::is_hdf5(location.path)) return values;
  const io::Hdf5File file(location.path, io::Hdf5File::Mode::read);
  const auto identity = inputs.identity();
  for (const std::string& part : sensitivity_parts) {
    const auto stored = file.text(location.object_or("/sensitivity"), part);
    if (!stored || *stored == identity.at(part)) continue;
    const bool factors = part == "factors";
    if (factors && inputs.has_factors(run.settings, *stored)) continue;
    // The factors that events bring need not be in the deck, so there may be nothing to compare.
    if (factors && inputs.data().has_own_factors && !inputs.scan().mu &&
        inputs.scan().efficiencies.empty() && run.settings.data.factors().empty())
      continue;
    fail(Status::data, "{}: its sensitivity is for {}; leave out data.sensitivity", location.text(),
         factors ? "other efficiencies or attenuation than this deck names"
                 : fmt::format("another {}", part));
  }
  return values;
}

}  // namespace recko::pet
