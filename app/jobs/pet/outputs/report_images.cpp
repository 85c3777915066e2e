#include "app/jobs/pet/outputs/report_images.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "core/pet/image/resample.hpp"
#include "io/pet/pictures/picture.hpp"
#include "io/pet/pictures/viewer.hpp"

namespace recko::pet {
namespace {

/// Over all that the viewer holds. Noise takes up to 2 bytes of the page for each.
constexpr double most_values = 1.6e7;

/// Joins more and more voxels along the finest axis, until the images fit.
Grid grid_for_viewer(const Grid& grid, Index images) {
  Grid coarse = grid;
  Shape joined{1, 1, 1};
  while (static_cast<double>(coarse.voxels() * images) > most_values && coarse.voxels() > 1) {
    int finest = -1;
    for (int axis = 0; axis < 3; ++axis) {
      if (coarse.shape[axis] > 1 && (finest < 0 || coarse.voxel_mm[axis] < coarse.voxel_mm[finest]))
        finest = axis;
    }
    coarse.shape[finest] = divide_up(grid.shape[finest], ++joined[finest]);
    coarse.voxel_mm[finest] = grid.extent(finest) / static_cast<double>(coarse.shape[finest]);
    coarse.origin_mm[finest] = grid.low_edge(finest) + coarse.voxel_mm[finest] / 2;
  }
  return coarse;
}

io::Image on_grid(const io::Image& image, const Grid& grid, Index frames) {
  io::Image coarse{.grid = grid, .values = {}, .units = image.units, .notes = image.notes};
  for (Index frame = 0; frame < std::min(frames, image.frames()); ++frame) {
    const auto own = image.frame(frame);
    const std::vector<float> values = grid.shape == image.grid.shape
                                          ? std::vector(own.begin(), own.end())
                                          : resampled(image.grid, own, grid);
    coarse.values.insert(coarse.values.end(), values.begin(), values.end());
  }
  return coarse;
}

void add_slices(const Results& results, io::HtmlPage& page) {
  const io::Image& image = results.image;
  page.add_heading("Slices");
  std::vector<std::pair<std::string, const io::Image*>> others{
      {"sensitivity", &results.sensitivity}};
  if (results.kinetics != nullptr)
    std::ranges::copy(results.kinetics->maps(), std::back_inserter(others));
  const Grid grid = grid_for_viewer(image.grid, image.frames() + std::ssize(others) + 1);
  if (grid.shape != image.grid.shape)
    page.add_paragraph(
        fmt::format("To keep this page small, the viewer shows means over voxels of {:.3g} mm, and "
                    "so lower peaks than the image has.",
                    fmt::join(grid.voxel_mm, " x ")));
  page.add_picture(io::Pictures(image, results.backdrop).draw("Activity", image.frames() - 1),
                   "Where the browser runs scripts, a viewer takes the place of this picture.");
  std::vector<io::Layer> layers{{"activity", on_grid(image, grid, image.frames())}};
  for (const auto& [name, other] : others) layers.push_back({name, on_grid(*other, grid, 1)});
  io::add_viewer(page, layers,
                 {on_grid(results.backdrop.anatomy, grid, 1), results.backdrop.through_mm,
                  results.backdrop.levels});
}

io::HtmlPage::Curve axial_profile(const io::Image& image, Index frame) {
  const Index size = image.grid.shape[0] * image.grid.shape[1];
  io::HtmlPage::Curve curve{image.frames() > 1 ? io::frame_label(image, frame) : "", {}};
  for (Index z = 0; z < image.grid.shape[2]; ++z) {
    const auto plane = image.frame(frame).subspan(z * size, size);
    curve.values.push_back(std::accumulate(plane.begin(), plane.end(), 0.0) /
                           static_cast<double>(size));
    curve.places.push_back(image.grid.centre({0, 0, z})[2]);
  }
  return curve;
}

void add_profiles(const Results& results, io::HtmlPage& page) {
  if (results.image.grid.shape[2] == 1) return;
  page.add_heading("Along the axis");
  std::vector<io::HtmlPage::Curve> curves;
  for (const Index frame : frames_to_plot(results.image))
    curves.push_back(axial_profile(results.image, frame));
  page.add_plot(fmt::format("Mean activity of each plane, with its air ({})", results.image.units),
                "z (mm)", curves, true);
  page.add_plot("Mean sensitivity of each plane", "z (mm)", {axial_profile(results.sensitivity, 0)},
                true);
}

void add_frames(const Data& data, const io::Image& image, io::HtmlPage& page) {
  const std::vector<Frame>& times = image.notes.scan.frames;
  if (times.empty()) return;
  page.add_heading("Frames");
  const std::vector<double> decay = image.notes.decay_factors();
  const Index gates = image.notes.gates;
  std::vector<std::vector<std::string>> rows{{"frame", "start (s)", "duration (s)"}};
  if (gates > 1) rows[0].insert(rows[0].end(), {"gate", "its part"});
  if (!decay.empty()) rows[0].emplace_back("decay correction");
  for (Index i = 0; i < std::ssize(times); ++i) {
    rows.push_back({fmt::format("{}", i / gates), fmt::format("{:g}", times[i].start_s),
                    fmt::format("{:g}", times[i].duration_s)});
    if (gates > 1)
      rows.back().insert(rows.back().end(),
                         {fmt::format("{}", i % gates), fmt::format("{:.3f}", data.share(i))});
    if (!decay.empty()) rows.back().push_back(fmt::format("{:.4g}", decay[i]));
  }
  page.add_table(rows);
}

}  // namespace

std::vector<Index> frames_to_plot(const io::Image& image) {
  const Index count = std::min<Index>(image.frames(), 7);  // A chart has that many colours.
  std::vector<Index> shown(count);
  for (Index i = 1; i < count; ++i) shown[i] = i * (image.frames() - 1) / (count - 1);
  return shown;
}

void add_images(const Inputs& inputs, const Results& results, io::HtmlPage& page) {
  add_slices(results, page);
  add_frames(inputs.data(), results.image, page);
  add_profiles(results, page);
}

}  // namespace recko::pet
