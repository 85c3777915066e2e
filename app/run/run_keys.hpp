#pragma once

#include "app/run/hardware.hpp"
#include "io/deck/deck.hpp"

namespace recko {

/// Reads a deck against the keys of its job, and those that every job has.
io::Deck read_deck(const io::Path& path, const std::vector<std::string>& overrides);

HardwareOptions hardware_options(const io::Deck& deck);

/// All keys, for --help or for docs/reference/keys.md.
std::string deck_reference(bool markdown);

}  // namespace recko
