#include "io/pet/images/picture.hpp"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>

#include "io/pet/common/format.hpp"
#include "io/pictures/drawing.hpp"

namespace recko::io {
namespace {

/// Along each axis, the fullest plane within a tenth of the image from the centre of mass.
Shape choose_slices(const Grid& grid, std::span<const float> image) {
  std::array<std::vector<double>, 3> profiles;
  for (int axis = 0; axis < 3; ++axis) profiles[axis].resize(grid.shape[axis]);
  for (Index voxel = 0; voxel < grid.voxels(); ++voxel) {
    const double value = std::isfinite(image[voxel]) ? std::max(image[voxel], 0.0F) : 0;
    profiles[0][voxel % grid.shape[0]] += value;
    profiles[1][voxel / grid.shape[0] % grid.shape[1]] += value;
    profiles[2][voxel / (grid.shape[0] * grid.shape[1])] += value;
  }
  Shape chosen{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto& profile = profiles[axis];
    double mass = 0;
    double moment = 0;
    for (Index i = 0; i < grid.shape[axis]; ++i) {
      mass += profile[i];
      moment += profile[i] * static_cast<double>(i);
    }
    const Index centre = mass > 0 ? std::llround(moment / mass) : grid.shape[axis] / 2;
    const Index reach = grid.shape[axis] / 10;
    chosen[axis] = centre;
    for (Index i = std::max<Index>(0, centre - reach); i <= centre + reach && i < grid.shape[axis];
         ++i) {
      if (profile[i] > 1.1 * profile[chosen[axis]]) chosen[axis] = i;
    }
  }
  return chosen;
}

/// One slice, as the voxel value under each pixel.
struct Panel {
  Index width;
  Index height;
  std::vector<float> values;
};

Panel cut_panel(const Grid& grid, std::span<const float> image, Shape at, int across, int down,
                double pixels_per_mm) {
  const auto pixels = [&](int axis) {
    return std::max<Index>(8, std::llround(grid.extent(axis) * pixels_per_mm));
  };
  Panel panel{pixels(across), pixels(down), {}};
  for (Index y = 0; y < panel.height; ++y) {
    at[down] = (2 * y + 1) * grid.shape[down] / (2 * panel.height);
    for (Index x = 0; x < panel.width; ++x) {
      at[across] = (2 * x + 1) * grid.shape[across] / (2 * panel.width);
      panel.values.push_back(image[grid.voxel(at[0], at[1], at[2])]);
    }
  }
  return panel;
}

/// A few noisy voxels must not darken the rest, so the brightest thousandth saturate.
double white_level(const std::array<Panel, 3>& panels) {
  std::vector<float> values;
  for (const Panel& panel : panels) {
    std::ranges::copy_if(panel.values, std::back_inserter(values),
                         [](float v) { return v > 0 && std::isfinite(v); });
  }
  if (values.empty()) return 1;
  const auto top = values.begin() + std::ssize(values) / 1000;
  std::ranges::nth_element(values, top, std::greater());
  return *top;
}

std::string size_of_png(const Path& path) {
  std::array<std::uint32_t, 2> size{};
  read_numbers(InputFile(path), 16, {NumberType::Kind::unsigned_integer, 4, true}, size);
  return fmt::format("picture: {} x {} pixels", size[0], size[1]);
}

}  // namespace

Slices draw_slices(const Grid& grid, std::span<const float> image) {
  constexpr Index gap = 8;
  constexpr Index bar = 16;
  const double pixels_per_mm = 420 / std::max({grid.extent(0), grid.extent(1), grid.extent(2)});
  const Shape at = choose_slices(grid, image);
  // As in a drawing: x-y, with z-y to its right and x-z below it.
  const std::array panels{cut_panel(grid, image, at, 0, 1, pixels_per_mm),
                          cut_panel(grid, image, at, 2, 1, pixels_per_mm),
                          cut_panel(grid, image, at, 0, 2, pixels_per_mm)};
  const double white = white_level(panels);
  const Index width = panels[0].width + panels[1].width + bar + 4 * gap;
  const Index height = panels[0].height + panels[2].height + 3 * gap;
  Drawing drawing(Drawing::Kind::png, {1.0 * width, 1.0 * height}, {48, 48, 48});
  for (int k = 0; k < 3; ++k) {
    const Panel& panel = panels[k];
    drawing.paint(
        k == 1 ? panels[0].width + 2 * gap : gap, k == 2 ? panels[0].height + 2 * gap : gap,
        panel.width, panel.height,
        [&](Index x, Index y) { return heat(panel.values[y * panel.width + x] / white); });
  }
  const Index bar_height = height - 2 * gap;
  drawing.paint(width - gap - bar, gap, bar, bar_height,
                [&](Index, Index y) { return heat(1 - y / (bar_height - 1.0)); });
  return {drawing.finish(), grid.centre(at), white};
}

extern const Format png_format{
    .name = "PNG",
    .content = Content::image,
    .endings = ".png",
    .recognises = [](auto& start) { return start.bytes.starts_with("\x89PNG"); },
    .summary = size_of_png,
    .write_image =
        [](auto& out, auto& to, auto& image) {
          OutputFile(out.add(to.path)).write(draw_slices(image.grid, image.values).png);
        },
    .one_frame = true};

}  // namespace recko::io
