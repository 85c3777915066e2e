#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/files/file.hpp"
#include "io/pictures/axes.hpp"

namespace recko::io {

/// Seven colours in turn, after those of Okabe and Ito, which stay apart for the colour-blind.
Colour series_colour(std::size_t series);

struct Series {
  enum class Style { line, dashed, points, line_and_points };

  std::string name;  ///< For the legend; empty for none.
  std::vector<double> x;
  std::vector<double> y;  ///< NaN makes a gap.
  Style style = Style::line;
  std::vector<double> errors{};    ///< Half the length of each point's bar; may be empty.
  std::optional<Colour> colour{};  ///< For one with no name. By default that of its place.
};

struct Chart {
  std::string title;  ///< About 48 letters fit.
  std::string x_label;
  std::string y_label;
  std::vector<Series> series{};
  std::optional<ColourMap> map{};  ///< Drawn in colour, with a bar.
  std::optional<Interval> x{};     ///< By default what the data cover.
  std::optional<Interval> y{};
  bool log_y = false;
  bool shows_zero = false;  ///< On the y axis, whatever the data cover.
  bool to_scale = false;    ///< Whether a unit is as long in x as in y.
};

/// Writes a PNG with the charts side by side, two or three in a row.
void write_charts(const Path& path, const std::vector<Chart>& charts);

/// One chart, as the bytes of a file. In SVG it is lower.
std::string draw_chart(const Chart& chart, Drawing::Kind kind);

}  // namespace recko::io
