#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/anderson/results.hpp"
#include "io/pictures/chart.hpp"

namespace recko::io {
namespace {

using Style = Series::Style;

std::vector<double> in_units_of(double unit, std::span<const double> values) {
  std::vector<double> scaled(values.begin(), values.end());
  for (double& value : scaled) value /= unit;
  return scaled;
}

/// Speckle is drawn in its own units: E_sigma, sigma and V0.
class Painter {
 public:
  explicit Painter(const anderson::Findings& findings) : findings_(findings) {
    if (findings.speckle) {
      speckle_ = true;
      energy_unit_ = findings.speckle->e_sigma();
      length_unit_ = findings.speckle->sigma();
      value_unit_ = findings.speckle->mean;
    }
    for (Index i = 0; i < findings.bins.count; ++i)
      energies_.push_back(findings.bins.centre(i) / energy_unit_);
  }

  Chart gap_ratio() const {
    Chart chart{"Mean gap ratio", energy_label(), "<r>"};
    add_curves(chart, &anderson::Curve::gap_ratio, &anderson::Curve::gap_ratio_error);
    Interval x{findings_.bins.edge(0),
               findings_.bins.edge(std::max<Index>(findings_.bins.count, 1))};
    if (const auto& crossing = findings_.crossing) {
      const double margin = (crossing->window.high - crossing->window.low) / 4;
      x = {crossing->window.low - margin, crossing->window.high + margin};
    }
    x = {x.low / energy_unit_, x.high / energy_unit_};
    for (const auto& [name, r] : {std::pair("Wigner-Dyson", anderson::wigner_dyson_ratio),
                                  std::pair("Poisson", anderson::poisson_ratio)})
      chart.series.push_back({name, {x.low, x.high}, {r, r}, Style::dashed});
    if (const auto& crossing = findings_.crossing) {
      const double edge = crossing->energy / energy_unit_;
      chart.title =
          fmt::format("Crossing at {:.4g} +- {:.2g}", edge, crossing->energy_error / energy_unit_);
      chart.series.push_back({"", {edge, edge}, {0.36, 0.56}, Style::dashed});
      chart.y = {0.36, 0.56};
    }
    chart.x = x;
    return chart;
  }

  Chart states() const {
    if (findings_.analysis.needs_vectors()) {
      Chart chart{"Inverse participation ratio", energy_label(), "sum of psi^4"};
      add_curves(chart, &anderson::Curve::participation, &anderson::Curve::participation_error);
      chart.log_y = true;
      return chart;
    }
    Chart chart{"Density of states", energy_label(),
                speckle_ ? "levels per E_sigma sigma^3" : "levels per energy and volume"};
    for (std::size_t i = 0; i < findings_.curves.size(); ++i) {
      const double volume = std::pow(findings_.ensembles[i].box.length / length_unit_, 3);
      const double cell = volume * findings_.bins.width / energy_unit_;
      chart.series.push_back(
          {name_of(i), energies_, in_units_of(cell, findings_.curves[i].levels)});
    }
    return chart;
  }

  /// The plane through the origin that holds x and the `other` axis.
  Chart slice(int other) const {
    const anderson::Box& box = findings_.diagnosed;
    const Index n = box.points;
    std::vector<double> values(n * n);
    for (Index i = 0; i < n * n; ++i)
      values[i] = findings_.diagnostics.first[i % n + i / n * (other == 1 ? n : n * n)];
    const Interval side{-box.step() / 2 / length_unit_,
                        (box.length - box.step() / 2) / length_unit_};
    Chart chart{
        fmt::format("{} at {} = 0, first realisation", value_label(), other == 1 ? 'z' : 'y'),
        length_label("x"), length_label(other == 1 ? "y" : "z")};
    chart.map = {n, in_units_of(value_unit_, values), side, side, value_label()};
    chart.to_scale = true;
    return chart;
  }

  Chart distribution() const {
    const anderson::Diagnostics& found = findings_.diagnostics;
    const auto values = in_units_of(value_unit_, found.values);
    const double unit = 1 / std::abs(value_unit_);
    Chart chart{"Distribution of the potential", value_label(), "probability density"};
    chart.series.push_back({"measured", values, in_units_of(unit, found.density), Style::points});
    if (speckle_)
      chart.series.push_back({"exponential", values, in_units_of(unit, found.expected_density)});
    chart.log_y = speckle_;
    return chart;
  }

  Chart correlation() const {
    const anderson::Diagnostics& found = findings_.diagnostics;
    Chart chart{"Correlation of the potential", length_label("r"), "C(r)"};
    const std::size_t lags = found.distances.size();
    for (int axis = 0; axis < 3; ++axis) {
      chart.series.push_back(
          {fmt::format("along {}", "xyz"[axis]), in_units_of(length_unit_, found.distances),
           in_units_of(1, std::span(found.correlation).subspan(axis * lags, lags)),
           speckle_ ? Style::points : Style::line_and_points});
    }
    for (const auto& [name, values] : found.analytic_curves) {
      Series& curve = chart.series.emplace_back(Series{name, {}, values});
      const double step = found.distances.back() / static_cast<double>(values.size() - 1);
      for (std::size_t i = 0; i < values.size(); ++i)
        curve.x.push_back(step * static_cast<double>(i) / length_unit_);
    }
    return chart;
  }

 private:
  using Column = std::vector<double> anderson::Curve::*;

  std::string energy_label() const { return speckle_ ? "E / E_sigma" : "E"; }
  std::string value_label() const { return speckle_ ? "V / V0" : "V"; }
  std::string length_label(const std::string& name) const {
    return speckle_ ? name + " / sigma" : name;
  }
  std::string name_of(std::size_t box) const {
    return fmt::format("N = {}", findings_.ensembles[box].box.points);
  }

  /// Bins of a few ratios would only hide the rest, and are left out.
  void add_curves(Chart& chart, Column values, Column errors) const {
    for (std::size_t i = 0; i < findings_.curves.size(); ++i) {
      const anderson::Curve& curve = findings_.curves[i];
      Series series{name_of(i), energies_, curve.*values, Style::line_and_points, curve.*errors};
      for (std::size_t bin = 0; bin < energies_.size(); ++bin) {
        if (curve.ratios[bin] < std::min(10.0, std::ranges::max(curve.ratios) / 10))
          series.y[bin] = anderson::not_a_number;
      }
      chart.series.push_back(std::move(series));
    }
  }

  const anderson::Findings& findings_;
  bool speckle_ = false;
  double energy_unit_ = 1;
  double length_unit_ = 1;
  double value_unit_ = 1;
  std::vector<double> energies_;
};

}  // namespace

void draw_findings(const Path& path, const anderson::Findings& findings) {
  const Painter painter(findings);
  write_charts(path, {painter.gap_ratio(), painter.distribution(), painter.slice(1),
                      painter.states(), painter.correlation(), painter.slice(2)});
}

}  // namespace recko::io
