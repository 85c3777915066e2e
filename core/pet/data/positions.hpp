#pragma once

#include "core/pet/data/events.hpp"
#include "core/pet/scanner/crystal_table.hpp"

namespace recko::pet {

/// Moves the ends of the events to their places within the crystals, to the nearest mm. Each such
/// place joins the table as a cluster of one crystal. `name` is that of their file.
void add_position_crystals(const std::string& name, Events& events, CrystalTable& table);

/// Turns the clusters of crystals in `events` into further crystals of the table, at their mean.
void add_cluster_crystals(Events& events, CrystalTable& table);

}  // namespace recko::pet
