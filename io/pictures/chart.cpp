#include "io/pictures/chart.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace recko::io {
namespace {

constexpr Spot chart_size{640, 520};
constexpr double label_margin = 44;  // Left of the numbers on the y axis.
constexpr Colour ink{30, 30, 30};
constexpr Colour paper{255, 255, 255};

/// The range of the finite values that it has been given.
class Extent {
 public:
  void add(double value) {
    if (std::isfinite(value)) seen_ = {std::min(seen_.low, value), std::max(seen_.high, value)};
  }

  /// Never empty.
  Interval padded(double share) const {
    if (seen_.low > seen_.high) return {0, 1};
    const double size = std::max(std::abs(seen_.low), std::abs(seen_.high));
    const double length = seen_.high - seen_.low;
    const double margin = length > 1e-9 * size ? share * length : size > 0 ? 0.1 * size : 1;
    return {seen_.low - margin, seen_.high + margin};
  }

 private:
  Interval seen_{HUGE_VAL, -HUGE_VAL};
};

/// Round numbers within the range, at least `least_step` apart.
std::vector<double> ticks_of(Interval range, double least_step) {
  const double rough = std::max(least_step, (range.high - range.low) / 6.5);
  const double power = std::pow(10, std::floor(std::log10(rough)));
  double step = 10 * power;
  for (const double factor : {5, 2, 1}) step = factor * power >= rough ? factor * power : step;
  std::vector<double> ticks;
  for (int i = 0; i < 12; ++i) {
    const double tick = (std::ceil(range.low / step - 1e-9) + i) * step + 0.0;
    if (tick <= range.high + 1e-9 * step) ticks.push_back(tick);
  }
  return ticks;
}

/// Round values whose logarithms lie within the range.
std::vector<double> logarithmic_ticks_of(Interval range) {
  const double decades = range.high - range.low;
  if (decades < 1) return ticks_of({std::pow(10, range.low), std::pow(10, range.high)}, 0);
  std::vector<double> ticks;
  for (const double power : ticks_of({range.low - 1, range.high}, 1)) {
    for (const double factor : {1, 2, 5}) {
      const double height = power + std::log10(factor);
      if (height >= range.low - 1e-9 && height <= range.high + 1e-9 && (factor == 1 || decades < 3))
        ticks.push_back(factor * std::pow(10, power));
    }
  }
  return ticks;
}

/// With as many digits as tell the ticks apart, and whole numbers up to a million in full.
std::string label_of(double tick, const std::vector<double>& ticks) {
  const auto power = [](double x) { return static_cast<int>(std::floor(std::log10(x) + 1e-9)); };
  const double largest = std::max(-ticks.front(), ticks.back());
  const int needed = ticks.size() < 2 ? 0 : 1 + power(largest) - power(ticks[1] - ticks[0]);
  return fmt::format("{:.{}g}", tick, std::clamp(needed, 6, 12));
}

class Plotter {
 public:
  Plotter(Drawing& drawing, const Chart& chart, Spot corner, Spot size)
      : drawing_(drawing),
        chart_(chart),
        low_{corner.x + label_margin, corner.y + (chart.title.empty() ? 12 : 40)},
        high_{corner.x + size.x - (chart.map ? 110 : 36), corner.y + size.y - 60} {
    choose_ranges();
    choose_frame();
  }

  void draw() {
    if (chart_.map) draw_map(*chart_.map);
    draw_axes();
    drawing_.clip(low_, high_);
    for (std::size_t i = 0; i < chart_.series.size(); ++i)
      draw_series(chart_.series[i], series_colour(i));
    draw_legend();
    drawing_.unclip();
  }

 private:
  double height_of(double y) const { return chart_.log_y ? std::log10(y) : y; }

  Spot spot(double x, double height) const {
    if (std::isnan(x) || std::isnan(height)) return {NAN, NAN};  // std::lerp may give an end.
    return {std::lerp(low_.x, high_.x, (x - x_.low) / (x_.high - x_.low)),
            std::lerp(high_.y, low_.y, (height - y_.low) / (y_.high - y_.low))};
  }

  void choose_ranges() {
    Extent across;
    Extent up;
    for (const Series& series : chart_.series) {
      for (std::size_t i = 0; i < series.x.size(); ++i) {
        const double error = series.errors.empty() ? 0 : series.errors[i];
        across.add(series.x[i]);
        if (series.x[i] != std::round(series.x[i])) least_x_step_ = 0;
        for (const double shift : {-error, 0.0, error}) up.add(height_of(series.y[i] + shift));
      }
    }
    if (chart_.x || chart_.map) least_x_step_ = 0;
    x_ = chart_.x.value_or(chart_.map ? chart_.map->x : across.padded(0.02));
    y_ = chart_.map ? chart_.map->y : up.padded(0.06);
    if (chart_.y) y_ = {height_of(chart_.y->low), height_of(chart_.y->high)};
  }

  std::vector<std::pair<double, std::string>> y_ticks() const {
    const auto ticks = chart_.log_y ? logarithmic_ticks_of(y_) : ticks_of(y_, 0);
    std::vector<std::pair<double, std::string>> labelled;
    labelled.reserve(ticks.size());
    for (const double tick : ticks) {
      labelled.emplace_back(height_of(tick),
                            chart_.log_y ? fmt::format("{:g}", tick) : label_of(tick, ticks));
    }
    return labelled;
  }

  void choose_frame() {
    for (const auto& [tick, label] : y_ticks())
      numbers_width_ = std::max(numbers_width_, std::ceil(drawing_.text_width(label)));
    low_.x += std::max(numbers_width_, 52.0);
    if (!chart_.to_scale) return;
    const double scale =
        std::min((high_.x - low_.x) / (x_.high - x_.low), (high_.y - low_.y) / (y_.high - y_.low));
    high_.x = low_.x + std::round(scale * (x_.high - x_.low));
    low_.y = high_.y - std::round(scale * (y_.high - y_.low));
  }

  void draw_map(const ColourMap& map) {
    Extent extent;
    for (const double value : map.values) extent.add(value);
    const Interval levels = extent.padded(0);
    const Index rows = std::ssize(map.values) / map.columns;
    const Spot first = spot(map.x.low, map.y.low);
    const Spot last = spot(map.x.high, map.y.high);
    const auto cells = [](Index pixel, double from, double to, Index count) {
      const double per_pixel = static_cast<double>(count) / (to - from);
      const double middle = (static_cast<double>(pixel) - from) * per_pixel;
      const double reach = std::abs(per_pixel) > 1 ? std::abs(per_pixel) / 2 : 0;
      return std::pair(std::max<Index>(0, std::llround(middle - reach - 0.5)),
                       std::min<Index>(count - 1, std::llround(middle + reach - 0.5)));
    };
    const Index x = std::llround(low_.x), width = std::llround(high_.x) - x + 1;
    const Index y = std::llround(low_.y), height = std::llround(high_.y) - y + 1;
    drawing_.paint(x, y, width, height, [&](Index column, Index row) {
      const auto [bottom, top] = cells(y + row, first.y, last.y, rows);
      const auto [left, right] = cells(x + column, first.x, last.x, map.columns);
      double value = NAN;
      for (Index j = bottom; j <= top; ++j) {
        for (Index i = left; i <= right; ++i)
          value = std::fmax(value, map.values[j * map.columns + i]);
      }
      return std::isnan(value) ? paper : heat((value - levels.low) / (levels.high - levels.low));
    });
    drawing_.paint(x + width + 13, y, 13, height,
                   [&](Index, Index row) { return heat(1 - row / (high_.y - low_.y)); });
    frame({high_.x + 13, low_.y}, {high_.x + 27, high_.y});
    for (const double tick : ticks_of(levels, 0)) {
      const double at =
          std::lerp(high_.y, low_.y, (tick - levels.low) / (levels.high - levels.low));
      drawing_.line({{high_.x + 27, at}, {high_.x + 31, at}}, 1, ink);
      drawing_.text({high_.x + 34, at}, 0, fmt::format("{:.4g}", tick), ink);
    }
  }

  void frame(Spot a, Spot b) { drawing_.line({a, {a.x, b.y}, b, {b.x, a.y}, a}, 1, ink); }

  void draw_axes() {
    frame(low_, high_);
    const auto x_ticks = ticks_of(x_, least_x_step_);
    for (const double tick : x_ticks) {
      const double x = std::round(spot(tick, 0).x);
      drawing_.line({{x, high_.y}, {x, high_.y + 5}}, 1, ink);
      drawing_.text({x, high_.y + 17}, 0.5, label_of(tick, x_ticks), ink);
    }
    for (const auto& [tick, label] : y_ticks()) {
      const double y = std::round(spot(0, tick).y);
      drawing_.line({{low_.x - 5, y}, {low_.x, y}}, 1, ink);
      drawing_.text({low_.x - 8, y}, 1, label, ink);
    }
    const double middle = (low_.x + high_.x) / 2;
    drawing_.text({middle, low_.y - 18}, 0.5, chart_.title, ink);
    drawing_.text({middle, high_.y + 41}, 0.5, chart_.x_label, ink);
    drawing_.text({low_.x - numbers_width_ - 24, (low_.y + high_.y) / 2}, 0.5, chart_.y_label, ink,
                  true);
  }

  Spot spot_of(const Series& series, std::size_t i, double shift = 0) const {
    return spot(series.x[i], height_of(series.y[i] + shift));
  }

  void draw_marks(Series::Style style, const std::vector<Spot>& line,
                  const std::vector<Spot>& points, Colour colour) {
    using Style = Series::Style;
    if (style != Style::points) drawing_.line(line, 1.5, colour, style == Style::dashed);
    if (style != Style::points && style != Style::line_and_points) return;
    for (const Spot point : points) drawing_.line({point}, points.size() > 200 ? 2.5 : 5, colour);
  }

  void draw_series(const Series& series, Colour colour) {
    std::vector<Spot> spots(series.x.size());
    for (std::size_t i = 0; i < spots.size(); ++i) spots[i] = spot_of(series, i);
    draw_marks(series.style, spots, spots, colour);
    for (std::size_t i = 0; i < series.errors.size(); ++i)
      drawing_.line({spot_of(series, i, -series.errors[i]), spot_of(series, i, series.errors[i])},
                    1.2, colour);
  }

  /// The points in a box, and those at intervals along the lines between them.
  Index marks_within(Spot corner, Spot size) const {
    Index count = 0;
    for (const Series& series : chart_.series) {
      for (std::size_t i = 0; i < series.x.size(); ++i) {
        const Spot to = spot_of(series, i);
        const Spot from =
            i > 0 && series.style != Series::Style::points ? spot_of(series, i - 1) : to;
        const double length = std::hypot(to.x - from.x, to.y - from.y);
        const int marks =
            std::isfinite(length) ? 1 + static_cast<int>(std::min(length / 20, 50.0)) : 1;
        for (int k = 0; k < marks; ++k) {
          const double x = (k == 0 ? to.x : std::lerp(to.x, from.x, 1.0 * k / marks)) - corner.x;
          const double y = (k == 0 ? to.y : std::lerp(to.y, from.y, 1.0 * k / marks)) - corner.y;
          count += x > -8 && x < size.x + 8 && y > -4 && y < size.y + 4 ? 1 : 0;
        }
      }
    }
    return count;
  }

  /// In the corner, or halfway up the side, where it hides least.
  Spot legend_corner(Spot size) const {
    Spot best{};
    Index fewest = -1;
    for (const double y : {low_.y + 4, high_.y - 4 - size.y, (low_.y + high_.y - size.y) / 2}) {
      for (const double x : {high_.x - 4 - size.x, low_.x + 4}) {
        const Index hidden = marks_within({x, y}, size);
        if (fewest < 0 || hidden < fewest) std::tie(best, fewest) = std::pair(Spot{x, y}, hidden);
      }
    }
    return best;
  }

  void draw_legend() {
    Spot size{0, 0};
    for (const Series& series : chart_.series) {
      if (!series.name.empty())
        size = {std::max(size.x, 48 + drawing_.text_width(series.name)), size.y + 20};
    }
    Spot at = legend_corner(size);
    at.y += 10;
    for (std::size_t i = 0; i < chart_.series.size(); ++i) {
      const Series& series = chart_.series[i];
      if (series.name.empty()) continue;
      drawing_.line({{at.x + 10, at.y}, {at.x + size.x - 10, at.y}}, 20, paper);
      draw_marks(series.style, {{at.x + 6, at.y}, {at.x + 36, at.y}}, {{at.x + 21, at.y}},
                 series_colour(i));
      drawing_.text({at.x + 42, at.y}, 0, series.name, ink);
      at.y += 20;
    }
  }

  Drawing& drawing_;
  const Chart& chart_;
  Spot low_;
  Spot high_;
  Interval x_{};
  Interval y_{};
  double least_x_step_ = 1;  // Counts, such as iterations, get whole ticks.
  double numbers_width_ = 0;
};

}  // namespace

Colour series_colour(std::size_t series) {
  constexpr std::array<Colour, 7> palette{{{0, 114, 178},
                                           {213, 94, 0},
                                           {0, 158, 115},
                                           {170, 68, 153},
                                           {110, 110, 110},
                                           {200, 160, 0},
                                           {86, 180, 233}}};
  return palette[series % palette.size()];
}

void write_charts(const Path& path, const std::vector<Chart>& charts) {
  const Index count = std::ssize(charts);
  const Index across = count == 4 ? 2 : std::min<Index>(count, 3);
  const auto corner = [](Index column, Index row) {
    return Spot{column * chart_size.x, row * chart_size.y};
  };
  Drawing drawing(Drawing::Kind::png, corner(across, divide_up(count, across)), paper);
  for (Index i = 0; i < count; ++i)
    Plotter(drawing, charts[i], corner(i % across, i / across), chart_size).draw();
  OutputFile(path).write(drawing.finish());
}

std::string chart_as_svg(const Chart& chart) {
  constexpr Spot size{chart_size.x, 350};
  Drawing drawing(Drawing::Kind::svg, size, paper);
  Plotter(drawing, chart, {0, 0}, size).draw();
  return drawing.finish();
}

}  // namespace recko::io
