#pragma once

#include "core/pet/scanner/crystal_table.hpp"
#include "io/files/file.hpp"

namespace recko::io {

/// Rates in 1/s, as [frame][crystal]. A file that has them for each module shares each among its
/// crystals by their `efficiencies`, which may be empty.
std::vector<std::vector<double>> read_singles(const Location& location,
                                              const pet::CrystalTable& table,
                                              std::span<const float> efficiencies);

/// By its heading.
bool is_singles_table(const Path& path);

}  // namespace recko::io
