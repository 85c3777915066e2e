#pragma once

#include <string>

#include "core/base/grid.hpp"

namespace recko {

class Hash;

/// Sixteen hexadecimal digits. Checkpoints hold them, so their form must not change.
std::string to_text(const Hash& hash);

/// "12.8 GB", in powers of 1000.
std::string format_bytes(double bytes);

/// "1,327,104"
std::string format_count(Index count);

/// "4.2 ms", "3.10 s" or "1:02:03"
std::string format_seconds(double seconds);

/// "140 x 140 x 40 voxels of 0.5 x 0.5 x 0.5 mm, centred at (0, 0, 0) mm"
std::string format_grid(const Grid& grid);

}  // namespace recko
