#include "io/pictures/axes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace recko::io {
namespace {

std::vector<double> round_numbers(Interval range, double least_step, double most) {
  const auto [low, high] = std::minmax(range.low, range.high);
  const double rough = std::max(least_step, (high - low) / most);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * power;
  for (const double factor : {5, 2, 1}) step = factor * power >= rough ? factor * power : step;
  std::vector<double> numbers;
  for (int i = 0; i < 12; ++i) {
    const double number = (std::ceil(low / step - 1e-9) + i) * step + 0.0;
    if (number <= high + 1e-9 * step) numbers.push_back(number);
  }
  return numbers;
}

/// With as many digits as tell them apart, and whole numbers up to a million in full.
std::string label_of(double number, const std::vector<double>& all) {
  const auto power = [](double x) { return static_cast<int>(std::floor(std::log10(x) + 1e-9)); };
  const double largest = std::max(-all.front(), all.back());
  const int needed = all.size() < 2 ? 0 : 1 + power(largest) - power(all[1] - all[0]);
  return fmt::format("{:.{}g}", number, std::clamp(needed, 6, 12));
}

void draw_frame(Drawing& drawing, Spot a, Spot b) {
  drawing.line({a, {a.x, b.y}, b, {b.x, a.y}, a}, 1, ink);
}

/// The first and the last of `count` cells, between two places, that a pixel covers.
std::pair<Index, Index> cells_under(double pixel, double from, double to, Index count) {
  const double per_pixel = static_cast<double>(count) / (to - from);
  const double middle = (pixel - from) * per_pixel;
  const double reach = std::abs(per_pixel) > 1 ? std::abs(per_pixel) / 2 : 0;
  return {std::max<Index>(0, std::llround(middle - reach - 0.5)),
          std::min<Index>(count - 1, std::llround(middle + reach - 0.5))};
}

}  // namespace

Spot Plot::spot(double across, double up) const {
  if (std::isnan(across) || std::isnan(up)) return {NAN, NAN};  // std::lerp may give an end.
  return {std::lerp(first.x, last.x, x.share(across)), std::lerp(last.y, first.y, y.share(up))};
}

std::vector<Tick> ticks_of(Interval range, double least_step, double most) {
  const std::vector<double> numbers = round_numbers(range, least_step, most);
  std::vector<Tick> ticks;
  ticks.reserve(numbers.size());
  for (const double number : numbers) ticks.push_back({number, label_of(number, numbers)});
  return ticks;
}

std::vector<Tick> logarithmic_ticks_of(Interval range) {
  const double decades = range.high - range.low;
  if (decades < 1) {
    std::vector<Tick> ticks = ticks_of({std::pow(10, range.low), std::pow(10, range.high)});
    for (Tick& tick : ticks) tick.place = std::log10(tick.place);
    return ticks;
  }
  std::vector<Tick> ticks;
  for (const Tick& power : ticks_of({range.low - 1, range.high}, 1)) {
    for (const double factor : {1, 2, 5}) {
      const double height = power.place + std::log10(factor);
      if (height >= range.low - 1e-9 && height <= range.high + 1e-9 && (factor == 1 || decades < 3))
        ticks.push_back({height, fmt::format("{:g}", factor * std::pow(10, power.place))});
    }
  }
  return ticks;
}

double width_of(Drawing& drawing, const std::vector<Tick>& ticks) {
  double width = 0;
  for (const Tick& tick : ticks) width = std::max(width, std::ceil(drawing.text_width(tick.label)));
  return width;
}

void draw_axes(Drawing& drawing, const Plot& plot, const std::string& title, const Axis& x,
               const Axis& y) {
  const Spot first = plot.first;
  const Spot last = plot.last;
  draw_frame(drawing, first, last);
  for (const auto& [place, label] : x.ticks) {
    const double at = std::round(plot.spot(place, 0).x);
    drawing.line({{at, last.y}, {at, last.y + 5}}, 1, ink);
    drawing.text({at, last.y + 17}, 0.5, label, ink);
  }
  for (const auto& [place, label] : y.ticks) {
    const double at = std::round(plot.spot(0, place).y);
    drawing.line({{first.x - 5, at}, {first.x, at}}, 1, ink);
    drawing.text({first.x - 8, at}, 1, label, ink);
  }
  const double middle = (first.x + last.x) / 2;
  drawing.text({middle, first.y - 18}, 0.5, title, ink);
  drawing.text({middle, last.y + 41}, 0.5, x.label, ink);
  drawing.text({first.x - width_of(drawing, y.ticks) - 24, (first.y + last.y) / 2}, 0.5, y.label,
               ink, true);
}

std::optional<double> ColourMap::under(const Plot& plot, Spot pixel) const {
  const Spot from = plot.spot(x.low, y.low);
  const Spot to = plot.spot(x.high, y.high);
  const auto [first_row, last_row] =
      cells_under(pixel.y, from.y, to.y, std::ssize(values) / columns);
  const auto [left, right] = cells_under(pixel.x, from.x, to.x, columns);
  if (first_row > last_row || left > right) return std::nullopt;
  double largest = NAN;
  double sum = 0;
  for (Index j = first_row; j <= last_row; ++j) {
    for (const double value : std::span(values).subspan(j * columns + left, right - left + 1)) {
      largest = std::fmax(largest, value);
      sum += value;
    }
  }
  return keeps_peaks ? largest
                     : sum / static_cast<double>((last_row - first_row + 1) * (right - left + 1));
}

ColourMap ColourMap::of_plane(const Grid& grid, int across, int up, Shape through,
                              const std::function<double(Index)>& value) {
  const auto edges = [&](int axis) {
    return Interval{grid.low_edge(axis), grid.low_edge(axis) + grid.extent(axis)};
  };
  ColourMap map{grid.shape[across], {}, edges(across), edges(up), "", false};
  Shape& at = through;
  for (at[up] = 0; at[up] < grid.shape[up]; ++at[up]) {
    for (at[across] = 0; at[across] < map.columns; ++at[across])
      map.values.push_back(value(grid.voxel(at[0], at[1], at[2])));
  }
  return map;
}

void fill(Drawing& drawing, const Plot& plot, const std::function<Colour(Spot)>& colour) {
  const Index x = std::llround(plot.first.x);
  const Index y = std::llround(plot.first.y);
  drawing.paint(x, y, std::llround(plot.last.x) - x + 1, std::llround(plot.last.y) - y + 1,
                [&](Index column, Index row) {
                  return colour({static_cast<double>(x + column), static_cast<double>(y + row)});
                });
}

void draw_colour_bar(Drawing& drawing, const Plot& plot, Interval levels, const std::string& label,
                     Colour (*colour)(double)) {
  const Plot bar{{plot.last.x + 13, plot.first.y}, {plot.last.x + 27, plot.last.y}, {0, 1}, levels};
  const Interval rows{bar.last.y, bar.first.y};
  fill(drawing, bar, [&](Spot pixel) { return colour(rows.share(pixel.y)); });
  draw_frame(drawing, bar.first, bar.last);
  const auto ticks = ticks_of(levels, 0, std::clamp((rows.low - rows.high) / 28, 3.0, 6.5));
  for (const Tick& tick : ticks) {
    const double at = bar.spot(0, tick.place).y;
    drawing.line({{bar.last.x, at}, {bar.last.x + 4, at}}, 1, ink);
    drawing.text({bar.last.x + 7, at}, 0, tick.label, ink);
  }
  drawing.text({bar.last.x + width_of(drawing, ticks) + 22, (rows.low + rows.high) / 2}, 0.5, label,
               ink, true);
}

}  // namespace recko::io
