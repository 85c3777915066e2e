#include "io/pictures/chart.hpp"

#include <algorithm>
#include <cmath>

namespace recko::io {
namespace {

constexpr Spot chart_size{640, 520};
constexpr double label_margin = 44;  // Left of the numbers on the y axis.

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

class Plotter {
 public:
  Plotter(Drawing& drawing, const Chart& chart, Spot corner, Spot size)
      : drawing_(drawing),
        chart_(chart),
        plot_{{corner.x + label_margin, corner.y + (chart.title.empty() ? 12 : 40)},
              {corner.x + size.x - (chart.map ? colour_bar_width : 36), corner.y + size.y - 60}} {
    choose_ranges();
    choose_frame();
  }

  void draw() {
    if (chart_.map) draw_map(*chart_.map);
    draw_axes(drawing_, plot_, chart_.title, {ticks_of(plot_.x, least_x_step_), chart_.x_label},
              {y_ticks(), chart_.y_label});
    drawing_.clip(plot_.first, plot_.last);
    for (std::size_t i = 0; i < chart_.series.size(); ++i)
      draw_series(chart_.series[i], chart_.series[i].colour.value_or(series_colour(i)));
    draw_legend();
    drawing_.unclip();
  }

 private:
  double height_of(double y) const { return chart_.log_y ? std::log10(y) : y; }

  void choose_ranges() {
    Extent across;
    Extent up;
    if (chart_.shows_zero) up.add(0);
    for (const Series& series : chart_.series) {
      for (std::size_t i = 0; i < series.x.size(); ++i) {
        const double error = series.errors.empty() ? 0 : series.errors[i];
        across.add(series.x[i]);
        if (series.x[i] != std::round(series.x[i])) least_x_step_ = 0;
        for (const double shift : {-error, 0.0, error}) up.add(height_of(series.y[i] + shift));
      }
    }
    if (chart_.x || chart_.map) least_x_step_ = 0;
    plot_.x = chart_.x.value_or(chart_.map ? chart_.map->x : across.padded(0.02));
    plot_.y = chart_.map ? chart_.map->y : up.padded(0.06);
    if (chart_.y) plot_.y = {height_of(chart_.y->low), height_of(chart_.y->high)};
  }

  std::vector<Tick> y_ticks() const {
    return chart_.log_y ? logarithmic_ticks_of(plot_.y) : ticks_of(plot_.y);
  }

  void choose_frame() {
    auto& [first, last, x, y] = plot_;
    first.x += std::max(width_of(drawing_, y_ticks()), 52.0);
    if (!chart_.to_scale) return;
    const Spot lengths{std::abs(x.high - x.low), std::abs(y.high - y.low)};
    const double scale = std::min((last.x - first.x) / lengths.x, (last.y - first.y) / lengths.y);
    last.x = first.x + std::round(scale * lengths.x);
    first.y = last.y - std::round(scale * lengths.y);
  }

  void draw_map(const ColourMap& map) {
    Extent extent;
    for (const double value : map.values) extent.add(value);
    const Interval levels = extent.padded(0);
    fill(drawing_, plot_, [&](Spot pixel) {
      const double value = map.under(plot_, pixel).value_or(NAN);
      return std::isnan(value) ? paper : heat(levels.share(value));
    });
    draw_colour_bar(drawing_, plot_, levels, map.label);
  }

  Spot spot_of(const Series& series, std::size_t i, double shift = 0) const {
    return plot_.spot(series.x[i], height_of(series.y[i] + shift));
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
    for (const double y : {plot_.first.y + 4, plot_.last.y - 4 - size.y,
                           (plot_.first.y + plot_.last.y - size.y) / 2}) {
      for (const double x : {plot_.last.x - 4 - size.x, plot_.first.x + 4}) {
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
  Plot plot_;
  double least_x_step_ = 1;  // Counts, such as iterations, get whole ticks.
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

std::string draw_chart(const Chart& chart, Drawing::Kind kind) {
  const Spot size{chart_size.x, kind == Drawing::Kind::svg ? 350 : chart_size.y};
  Drawing drawing(kind, size, paper);
  Plotter(drawing, chart, {0, 0}, size).draw();
  return drawing.finish();
}

}  // namespace recko::io
