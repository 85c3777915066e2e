#pragma once

#include "core/pet/scanner/crystal_table.hpp"
#include "io/files/file.hpp"

namespace recko::io {

/// A text or CSV table with a row for each crystal.
pet::CrystalTable read_crystal_map(const Path& path);

/// A number for each crystal, from a table: all of its numbers in order, or with a heading, those
/// of the column "efficiency".
std::vector<float> read_efficiency_table(const Path& path, const pet::CrystalTable& scanner);

/// By its heading.
bool is_efficiency_table(const Path& path);

}  // namespace recko::io
