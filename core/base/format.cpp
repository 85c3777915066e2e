#include "core/base/format.hpp"

#include <fmt/ranges.h>

#include "core/base/hash.hpp"

namespace recko {

std::string to_text(const Hash& hash) { return fmt::format("{:016x}", hash.value()); }

std::string format_bytes(double bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 999.5 && unit + 1 < units.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.3g} {}", bytes, units[unit]);
}

std::string format_count(Index count) {
  std::string text = std::to_string(count);
  const Index sign = count < 0 ? 1 : 0;
  for (Index at = std::ssize(text) - 3; at > sign; at -= 3) text.insert(text.begin() + at, ',');
  return text;
}

std::string format_seconds(double seconds) {
  if (seconds < 0.9995) return fmt::format("{:.1f} ms", 1e3 * seconds);
  if (seconds < 100) return fmt::format("{:.2f} s", seconds);
  const auto whole = std::llround(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string format_grid(const Grid& grid) {
  Point middle;
  for (int axis = 0; axis < 3; ++axis)
    middle[axis] = std::round(grid.middle(axis) * 1e4) / 1e4 + 0.0;
  return fmt::format("{} voxels of {:g} mm, centred at ({:g}) mm", fmt::join(grid.shape, " x "),
                     fmt::join(grid.voxel_mm, " x "), fmt::join(middle, ", "));
}

}  // namespace recko
