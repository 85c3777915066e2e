#pragma once

// What charts and pictures of images share: frames with axes, maps of values, and colour bars.

#include <optional>

#include "core/base/grid.hpp"
#include "io/pictures/drawing.hpp"

namespace recko::io {

inline constexpr Colour ink{30, 30, 30};
inline constexpr Colour paper{255, 255, 255};

/// On an axis, `low` is at the left or the bottom, and may be the greater.
struct Interval {
  double low;
  double high;

  /// From 0 at `low` to 1 at `high`.
  double share(double value) const { return (value - low) / (high - low); }
};

/// A box of pixels, and the ranges that it shows.
struct Plot {
  Spot first;  ///< The top left.
  Spot last;
  Interval x{};
  Interval y{};

  Spot spot(double across, double up) const;
};

struct Tick {
  double place;
  std::string label;
};

/// Up to about `most` round numbers within the range, at least `least_step` apart.
std::vector<Tick> ticks_of(Interval range, double least_step = 0, double most = 6.5);

/// Round values whose logarithms lie within the range.
std::vector<Tick> logarithmic_ticks_of(Interval range);

double width_of(Drawing& drawing, const std::vector<Tick>& ticks);

struct Axis {
  std::vector<Tick> ticks;
  std::string label;
};

void draw_axes(Drawing& drawing, const Plot& plot, const std::string& title, const Axis& x,
               const Axis& y);

/// Values on a grid, with x fastest.
struct ColourMap {
  Index columns;
  std::vector<double> values;
  Interval x;  ///< The outer edges of the first and the last cell.
  Interval y;
  std::string label{};  ///< For the colour bar: the quantity or its unit.
  bool keeps_peaks =
      true;  ///< Whether a pixel over several cells shows their largest value, or their mean.

  /// A plane of a grid, with `value` for each of its voxels.
  static ColourMap of_plane(const Grid& grid, int across, int up, Shape through,
                            const std::function<double(Index)>& value);

  /// The value under a pixel of the plot, or nothing beyond the map.
  std::optional<double> under(const Plot& plot, Spot pixel) const;
};

/// Sets each pixel of the plot.
void fill(Drawing& drawing, const Plot& plot, const std::function<Colour(Spot)>& colour);

/// To the right of the plot, where it takes up to this many pixels.
inline constexpr double colour_bar_width = 128;
void draw_colour_bar(Drawing& drawing, const Plot& plot, Interval levels, const std::string& label,
                     Colour (*colour)(double) = heat);

}  // namespace recko::io
