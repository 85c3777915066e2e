#include "io/anderson/results.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace recko::io {
namespace {

using anderson::Curve;
using anderson::Findings;
using anderson::Realisation;

struct CurveColumn {
  const char* name;
  std::vector<double> Curve::* values;
};

std::vector<CurveColumn> curve_columns(const Findings& findings) {
  std::vector<CurveColumn> columns{{"gap_ratio", &Curve::gap_ratio},
                                   {"gap_ratio_error", &Curve::gap_ratio_error},
                                   {"gap_ratio_count", &Curve::ratios},
                                   {"levels_per_realisation", &Curve::levels}};
  if (findings.analysis.needs_vectors()) {
    columns.push_back({"mean_inverse_participation", &Curve::participation});
    columns.push_back({"mean_inverse_participation_error", &Curve::participation_error});
  }
  return columns;
}

void write_curves(Hdf5File& file, const Findings& findings) {
  const anderson::EnergyBins& bins = findings.bins;
  std::vector<double> centres(bins.count);
  std::vector<double> edges(bins.count + 1);
  for (Index i = 0; i < bins.count; ++i) centres[i] = bins.centre(i);
  for (Index i = 0; i <= bins.count; ++i) edges[i] = bins.edge(i);
  file.write("/energy", centres);
  file.write("/energy_edges", edges);
  Dimensions shape{std::ssize(findings.curves), bins.count};
  if (shape[0] == 1) shape.erase(shape.begin());
  for (const auto& [name, member] : curve_columns(findings)) {
    std::vector<double> all;
    for (const Curve& curve : findings.curves)
      all.insert(all.end(), (curve.*member).begin(), (curve.*member).end());
    file.write<double>(std::string("/") + name, all, shape);
  }
}

/// Realisations have different numbers of levels in a window; NaN fills the shorter rows.
void write_padded(Hdf5File& file, const std::string& dataset, const std::vector<Realisation>& all,
                  std::span<const double> Realisation::* part, const Dimensions& shape) {
  Index row = 1;
  for (std::size_t axis = 1; axis < shape.size(); ++axis) row *= shape[axis];
  std::vector<double> values(shape[0] * row, anderson::not_a_number);
  for (Index i = 0; i < shape[0]; ++i) {
    const auto own = all[i].*part;
    std::copy_n(own.begin(), std::min(row, std::ssize(own)), values.begin() + i * row);
  }
  file.write<double>(dataset, values, shape);
}

void write_realisations(Hdf5File& file, const std::string& group, const Findings& findings,
                        std::size_t box) {
  const auto& [shape, seeds, all] = findings.ensembles[box];
  std::vector<Index> counts;
  std::vector<double> ground_states;
  for (const Realisation& one : all) {
    counts.push_back(one.levels_in_window);
    ground_states.push_back(one.ground_state);
  }
  file.write(group + "/seeds", seeds);
  file.write(group + "/failed_seeds", findings.failed_seeds[box]);
  file.write(group + "/level_count", counts);
  file.write(group + "/ground_state", ground_states);
  const Index rows = std::ssize(all);
  const Index most = counts.empty() ? 0 : std::ranges::max(counts);
  if (findings.analysis.levels)
    write_padded(file, group + "/levels", all, &Realisation::levels, {rows, most});
  if (findings.analysis.needs_vectors()) {
    write_padded(file, group + "/inverse_participation", all, &Realisation::participation,
                 {rows, most});
  }
  if (findings.analysis.vectors) {
    write_padded(file, group + "/eigenvectors", all, &Realisation::vectors,
                 {rows, most, shape.points, shape.points, shape.points});
  }
}

void write_diagnostics(Hdf5File& file, const Findings& findings) {
  const anderson::Diagnostics& found = findings.diagnostics;
  const Index n = findings.diagnosed.points;
  file.write<double>("/potential", found.first, {n, n, n});
  file.set("/potential", "length", findings.diagnosed.length);
  const Dimensions by_axis{3, std::ssize(found.distances)};
  file.write("/diagnostics/value", found.values);
  file.write("/diagnostics/density", found.density);
  file.write("/diagnostics/distance", found.distances);
  file.write<double>("/diagnostics/correlation", found.correlation, by_axis);
  file.set("/diagnostics", "samples", found.samples);
  file.set("/diagnostics", "mean", found.mean);
  file.set("/diagnostics", "standard_deviation", found.deviation);
  if (!findings.speckle) return;
  file.write("/diagnostics/analytic_density", found.expected_density);
  file.write<double>("/diagnostics/analytic_correlation", found.expected_correlation, by_axis);
  file.set("/", "sigma", findings.speckle->sigma());
  file.set("/", "e_sigma", findings.speckle->e_sigma());
}

void write_crossing(Hdf5File& file, const anderson::Crossing& crossing) {
  for (const auto& [name, value] :
       {std::pair("energy", crossing.energy), std::pair("energy_error", crossing.energy_error),
        std::pair("gap_ratio", crossing.gap_ratio),
        std::pair("gap_ratio_error", crossing.gap_ratio_error), std::pair("chi2", crossing.chi2)})
    file.write<double>(std::string("/crossing/") + name, std::span(&value, 1), {});
  file.write<Index>("/crossing/degrees_of_freedom", std::span(&crossing.degrees_of_freedom, 1), {});
  file.write("/crossing/window", std::vector{crossing.window.low, crossing.window.high});
}

}  // namespace

void write_findings(Hdf5File& file, const Findings& findings) {
  std::vector<Index> points;
  std::vector<double> lengths;
  for (std::size_t i = 0; i < findings.ensembles.size(); ++i) {
    const anderson::Box& box = findings.ensembles[i].box;
    points.push_back(box.points);
    lengths.push_back(box.length);
    write_realisations(
        file, findings.ensembles.size() > 1 ? fmt::format("/box_{}", box.points) : "", findings, i);
  }
  file.write("/points", points);
  file.write("/length", lengths);
  write_curves(file, findings);
  write_diagnostics(file, findings);
  if (findings.crossing) write_crossing(file, *findings.crossing);
}

void write_findings_as_csv(const Path& path, const Findings& findings) {
  const auto columns = curve_columns(findings);
  std::string text = "points,length,energy_low,energy_high";
  for (const CurveColumn& column : columns) text += fmt::format(",{}", column.name);
  for (std::size_t i = 0; i < findings.ensembles.size(); ++i) {
    const anderson::Box& box = findings.ensembles[i].box;
    for (Index bin = 0; bin < findings.bins.count; ++bin) {
      text += fmt::format("\n{},{},{},{}", box.points, box.length, findings.bins.edge(bin),
                          findings.bins.edge(bin + 1));
      for (const CurveColumn& column : columns)
        text += fmt::format(",{}", (findings.curves[i].*column.values)[bin]);
    }
  }
  OutputFile(path).write(text + '\n');
}

}  // namespace recko::io
