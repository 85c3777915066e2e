#include "io/microwave/results.hpp"

#include <fmt/format.h>

#include <numeric>

#include "io/pictures/chart.hpp"

namespace recko::io {
namespace {

constexpr std::array axis_letters{'x', 'y', 'z'};

bool is_flat(const Grid& grid) { return grid.shape[2] == 1; }

/// The plane through the peak that lies across `normal`.
Chart plane_chart(const microwave::Findings& found, const std::vector<Complex>& values,
                  double (*part)(Complex), int normal, std::string title, const char* label) {
  const Grid& grid = found.grid;
  const int across = normal == 0 ? 1 : 0;
  const int up = normal == 2 ? 1 : 2;
  const Shape at = grid.indices(found.peak);
  ColourMap map =
      ColourMap::of_plane(grid, across, up, at, [&](Index voxel) { return part(values[voxel]); });
  map.label = label;
  if (!is_flat(grid))
    title += fmt::format(" at {} = {:.0f} mm", axis_letters[normal], grid.centre(at)[normal]);
  return {.title = title,
          .x_label = fmt::format("{} (mm)", axis_letters[across]),
          .y_label = fmt::format("{} (mm)", axis_letters[up]),
          .map = map,
          .to_scale = true};
}

}  // namespace

void write_findings(Hdf5File& file, const microwave::Findings& findings) {
  const Grid& grid = findings.grid;
  Dimensions extents(is_flat(grid) ? 2 : 3);
  for (int axis = 0; axis < std::ssize(extents); ++axis) {
    extents.rbegin()[axis] = grid.shape[axis];
    std::vector<double> centres(grid.shape[axis]);
    for (Index i = 0; i < grid.shape[axis]; ++i)
      centres[i] = grid.centre(axis, static_cast<double>(i));
    file.write(fmt::format("/{}_mm", axis_letters[axis]), centres);
  }
  file.write<Complex>("/permittivity", findings.permittivity, extents);
  file.write<Complex>("/contrast", findings.contrast, extents);
  file.set("/contrast", "centroid_mm", std::span(findings.centroid_mm).first(extents.size()));
  file.write("/history/data_cost", findings.data_cost);
  file.write("/history/state_cost", findings.state_cost);
}

void draw_findings(const Path& path, const microwave::Findings& findings) {
  std::vector<Chart> charts;
  for (int normal = 2; normal >= 0 && !is_flat(findings.grid); --normal) {
    charts.push_back(plane_chart(
        findings, findings.contrast, [](Complex c) { return std::abs(c); }, normal,
        "Size of the contrast", "|contrast|, a ratio"));
  }
  charts.push_back(plane_chart(
      findings, findings.permittivity, [](Complex c) { return c.real(); }, 2,
      "Permittivity, real part", "relative to vacuum"));
  charts.push_back(plane_chart(
      findings, findings.permittivity, [](Complex c) { return -c.imag(); }, 2,
      "Loss, -Im permittivity", "relative to vacuum"));
  std::vector<double> iterations(findings.data_cost.size());
  std::iota(iterations.begin(), iterations.end(), 1);
  charts.push_back({.title = "Convergence",
                    .x_label = "iteration",
                    .y_label = "cost",
                    .series = {{"data", iterations, findings.data_cost},
                               {"state", iterations, findings.state_cost}},
                    .log_y = true});
  write_charts(path, charts);
}

}  // namespace recko::io
