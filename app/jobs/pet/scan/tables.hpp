#pragma once

// Reads and checks what [data] names, whether the counts are bins or events.

#include "app/jobs/pet/scan/setup.hpp"
#include "core/pet/corrections/tables.hpp"

namespace recko::pet {

/// Refuses NaN and infinity. Negative values are refused too, unless the deck says to clip them.
/// `place` names the value at an index.
void check_counts(const Run& run, const std::string& name, std::span<float> values,
                  const std::function<std::string(Index)>& place);

/// The values for each bin that a key of [data] names. A normalisation comes as efficiencies.
io::Bins table_from(const Run& run, const File& key);

/// Such a table as a correction that events look up by their pair of crystals. It has a value for
/// each pair, or is a sinogram of the same crystals.
std::unique_ptr<Correction> table_for_pairs(const File& key, io::Bins bins, const PairLines& lines,
                                            Index frames);

/// For each crystal, from the scanner's table and the deck. Empty if all are 1.
std::vector<float> efficiencies_from(const Settings& settings, const Geometry& geometry);

std::optional<MuMap> mu_map_from(const Run& run, const Grid& grid, std::optional<ModelKind> model);

}  // namespace recko::pet
