#pragma once

// What the counts show of a scanner: the pairs that it does not record, and its dead crystals.
// Both are taken only where many counts are missing, and an object's edge does not explain that.

#include <span>

#include "core/pet/data/events.hpp"
#include "core/pet/scanner/pair_lines.hpp"

namespace recko::pet {

/// Those that have no counts although their neighbours have many. Crystals whose `efficiencies`
/// are 0 are not listed; that may be empty.
std::vector<Index> silent_crystals(const EventLoop& events, const PairLines& lines,
                                   std::span<const float> efficiencies);

/// The scanner's table, with limits of coincidence that are as narrow as the events show them.
CrystalTable with_limits_of(const Events& events, const PairLines& lines,
                            std::span<const float> efficiencies);

}  // namespace recko::pet
