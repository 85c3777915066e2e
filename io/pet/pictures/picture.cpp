#include "io/pet/pictures/picture.hpp"

#include <fmt/ranges.h>

namespace recko::io {
namespace {

constexpr Spot panel_margin{84, 40};  // Left of a panel, and above it.
constexpr double below_panel = 62;
constexpr double title_height = 36;
constexpr double border = 28;  // Around the image, where the marks hide nothing.
constexpr Colour beyond_image{60, 60, 60};
constexpr Colour mark_colour{130, 220, 255};

struct Panel {
  std::string title;
  const ViewPlane* plane;
  ColourMap map;
  Interval levels;
  std::optional<ColourMap> anatomy{};
};

class Painter {
 public:
  Painter(const Image& image, const View& view, double widest) : image_(image), view_(view) {
    const Grid& grid = image.grid;
    per_mm_ =
        std::min(widest / std::max(grid.extent(0), grid.extent(1)), 2 * widest / grid.extent(2));
  }

  /// A thin image gets room for its ticks and labels.
  Spot size_of(const Panel& panel) const {
    const auto pixels = [&](int axis, double least) {
      return std::max(least, std::round(per_mm_ * image_.grid.extent(axis)) + 2 * border);
    };
    return {pixels(panel.plane->across, 200), pixels(panel.plane->down, 170)};
  }

  void draw(Drawing& drawing, const Panel& panel, Spot corner) const {
    const Spot size = size_of(panel);
    const auto [name, across, down, normal] = *panel.plane;
    const Plot plot{corner,
                    {corner.x + size.x, corner.y + size.y},
                    range_of(across, size.x),
                    range_of(down, -size.y)};
    fill(drawing, plot, [&](Spot pixel) { return colour_at(panel, plot, pixel); });
    draw_axes(drawing, plot, panel.title,
              axis_of(across, plot.x, std::clamp(size.x / 50, 5.0, 10.0)),
              axis_of(down, plot.y, std::clamp(size.y / 36, 6.0, 10.0)));
    panel.anatomy ? draw_colour_bar(drawing, plot, view_.anatomy_levels, panel.anatomy->label, grey)
                  : draw_colour_bar(drawing, plot, panel.levels,
                                    image_.units.empty() ? "value" : image_.units);
    const Spot middle{corner.x + size.x / 2, corner.y + size.y / 2};
    for (const auto& [at, mark] :
         {std::pair{Spot{corner.x + border / 2, middle.y}, view_.marks[across][0]},
          {{plot.last.x - border / 2, middle.y}, view_.marks[across][1]},
          {{middle.x, corner.y + border / 2}, view_.marks[down][0]},
          {{middle.x, plot.last.y - border / 2}, view_.marks[down][1]}}) {
      drawing.text(at, 0.5, mark, mark_colour);
    }
  }

 private:
  Interval range_of(int axis, double pixels) const {
    const double half = (view_.is_reversed ? -pixels : pixels) / per_mm_ / 2;
    return {image_.grid.middle(axis) - half, image_.grid.middle(axis) + half};
  }

  Axis axis_of(int axis, Interval range, double most_ticks) const {
    return {ticks_of(range, 0, most_ticks),
            fmt::format("{} ({})", "xyz"[axis], image_.has_spacing ? "mm" : "voxels")};
  }

  Colour colour_at(const Panel& panel, const Plot& plot, Spot pixel) const {
    const auto value = panel.map.under(plot, pixel);
    if (!value) return beyond_image;
    Colour colour = heat(panel.levels.share(*value));
    if (!panel.anatomy) return colour;
    const Colour under =
        grey(view_.anatomy_levels.share(panel.anatomy->under(plot, pixel).value_or(NAN)));
    for (int k = 0; k < 3; ++k) colour[k] = (3 * colour[k] + 2 * under[k]) / 5;
    return colour;
  }

  const Image& image_;
  const View& view_;
  double per_mm_;
};

/// Row by row.
std::vector<std::vector<Panel>> panels_of(const Image& image, Index frame, const Image& anatomy,
                                          const View& view, Interval projection_levels) {
  const bool is_flat = image.grid.shape[2] == 1;
  std::vector<Panel> plain;
  std::vector<Panel> fused;
  for (const ViewPlane& plane : std::span(view_planes).first(is_flat ? 1 : 3)) {
    plain.push_back(
        {fmt::format("{}, {} = {:.4g}{}", plane.name, "xyz"[plane.normal],
                     std::round(1e4 * image.grid.centre(view.through)[plane.normal]) / 1e4 + 0.0,
                     image.has_spacing ? " mm" : ""),
         &plane, slice_of(image, frame, plane, view.through), view.levels});
    if (anatomy.values.empty()) continue;
    fused.push_back({fmt::format("{}, over the anatomy", plane.name), &plane, plain.back().map,
                     view.levels, slice_of(anatomy, 0, plane, view.through)});
  }
  if (is_flat) {
    plain.insert(plain.end(), fused.begin(), fused.end());
    return {plain};
  }
  const Panel projection{"Maximum along y", &view_planes.back(), projection_of(image, frame),
                         projection_levels};
  if (fused.empty()) return {{plain[0], plain[1]}, {plain[2], projection}};
  plain.push_back(projection);
  return {plain, fused};
}

std::string title_of(const std::string& name, const Image& image, Index frame) {
  const ImageNotes& notes = image.notes;
  std::vector<std::string> parts{
      notes.method, notes.subsets > 0 ? fmt::format("iteration {}", notes.iterations) : "",
      notes.subsets > 1 ? fmt::format("{} subsets", notes.subsets) : "", frame_label(image, frame)};
  std::erase(parts, "");
  return fmt::format("{}{}{}", name, parts.empty() ? "" : ": ", fmt::join(parts, ", "));
}

}  // namespace

std::string Pictures::draw(const std::string& name, Index frame) const {
  const auto rows = panels_of(image_, frame, anatomy_, view_, projection_levels_);
  const Painter painter(image_, view_, rows[0].size() > 2 ? 250 : 360);
  std::vector<double> lefts{0};
  std::vector<double> tops{title_height};
  for (std::size_t column = 0; column < rows[0].size(); ++column) {
    double width = 0;
    for (const auto& row : rows) {
      if (column < row.size()) width = std::max(width, painter.size_of(row[column]).x);
    }
    lefts.push_back(lefts.back() + panel_margin.x + width + colour_bar_width);
  }
  for (const auto& row : rows) {
    double height = 0;
    for (const Panel& panel : row) height = std::max(height, painter.size_of(panel).y);
    tops.push_back(tops.back() + panel_margin.y + height + below_panel);
  }
  Drawing drawing(Drawing::Kind::png, {lefts.back(), tops.back()}, paper);
  drawing.text({lefts.back() / 2, title_height / 2 + 2}, 0.5, title_of(name, image_, frame), ink);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (std::size_t k = 0; k < rows[i].size(); ++k)
      painter.draw(drawing, rows[i][k], {lefts[k] + panel_margin.x, tops[i] + panel_margin.y});
  }
  return drawing.finish();
}

}  // namespace recko::io
