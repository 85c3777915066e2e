#include "core/anderson/diagnostics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace recko::anderson {
namespace {

constexpr Index histogram_bins = 40;

/// The mean of (V(r) - mean) (V(r + lag along the axis) - mean), over whole cubes.
double covariance(std::span<const double> v, double mean, Index n, int axis, Index lag) {
  const Index stride = axis == 0 ? 1 : axis == 1 ? n : n * n;
  const Index pairs = (n - lag) * stride;  // In each run of n * stride points.
  double sum = 0;
  double count = 0;
  for (Index start = 0; start < std::ssize(v); start += n * stride) {
    for (Index i = start; i < start + pairs; ++i)
      sum += (v[i] - mean) * (v[i + lag * stride] - mean);
    count += static_cast<double>(pairs);
  }
  return sum / count;
}

void add_histogram(std::span<const double> v, const Speckle* speckle, Diagnostics& found) {
  const auto [least, most] = std::ranges::minmax(v);
  const double low = speckle != nullptr ? std::min(0.0, 8 * speckle->mean) : least;
  const double range = speckle != nullptr ? 8 * std::abs(speckle->mean) : most - least;
  const double width = (range > 0 ? range : 1) / histogram_bins;
  found.density.resize(histogram_bins);
  for (const double value : v) {
    const double at = (value - low) / width;
    if (at < 0 || at > histogram_bins + 1e-9) continue;
    found.density[std::min(static_cast<Index>(at), histogram_bins - 1)] +=
        1 / (width * static_cast<double>(v.size()));
  }
  for (Index bin = 0; bin < histogram_bins; ++bin) {
    const double centre = low + (static_cast<double>(bin) + 0.5) * width;
    found.values.push_back(centre);
    if (speckle == nullptr) continue;
    const auto beyond = [&](double value) { return std::exp(-value / speckle->mean); };
    found.expected_density.push_back(
        std::abs(beyond(centre - width / 2) - beyond(centre + width / 2)) / width);
  }
}

void add_analytic_curves(const Speckle& speckle, Diagnostics& found) {
  const auto add = [&](const char* name, int axis) {
    constexpr int steps = 400;
    std::vector<double> values(steps + 1);
    for (int i = 0; i <= steps; ++i)
      values[i] = analytic_correlation(speckle, axis, found.distances.back() * i / steps);
    found.analytic_curves.emplace_back(name, std::move(values));
  };
  if (speckle.model == Model::shell || speckle.model == Model::spherical) return add("analytic", 0);
  add(speckle.model == Model::plain ? "analytic, x and y" : "analytic, x", 0);
  if (speckle.model == Model::sum2) add("analytic, y", 1);
  add("analytic, z", 2);
}

}  // namespace

Diagnostics diagnose(const Box& box, const Speckle* speckle, Index samples,
                     const std::function<std::vector<double>(Index)>& potential) {
  std::vector<double> v;
  for (Index sample = 0; sample < samples; ++sample) {
    const std::vector<double> one = potential(sample);
    v.insert(v.end(), one.begin(), one.end());
  }
  Diagnostics found;
  found.samples = samples;
  found.first.assign(v.begin(), v.begin() + box.order());
  found.mean = std::accumulate(v.begin(), v.end(), 0.0) / static_cast<double>(v.size());
  found.deviation = std::sqrt(covariance(v, found.mean, box.points, 0, 0));
  add_histogram(v, speckle, found);

  const double unit = speckle != nullptr ? speckle->mean : found.deviation;
  for (int axis = 0; axis < 3; ++axis) {
    for (Index lag = 0; lag <= box.points / 2; ++lag) {
      const double distance = static_cast<double>(lag) * box.step();
      if (axis == 0) found.distances.push_back(distance);
      found.correlation.push_back(covariance(v, found.mean, box.points, axis, lag) / (unit * unit));
      if (speckle != nullptr)
        found.expected_correlation.push_back(analytic_correlation(*speckle, axis, distance));
    }
  }
  if (speckle != nullptr) add_analytic_curves(*speckle, found);
  return found;
}

}  // namespace recko::anderson
