#include "core/pet/corrections/coverage.hpp"

#include <numeric>

#include "core/base/hash.hpp"
#include "core/pet/models/ray_tracing.hpp"

namespace recko::pet {
namespace {

constexpr Index most_rows_sampled = 200000;
constexpr double fewest_rows = 200;   // With counts. Their Poisson error is then 7%.
constexpr double shortest_end = 0.1;  // Of the length that direct lines span.

double background_of(const Measurement& data) {
  const auto sum = [](const auto& values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
  };
  double terms = sum(data.additive.values);
  if (data.groups && !data.groups->backgrounds.empty()) {
    terms = sum(data.groups->backgrounds);
  } else if (data.additive.frames == 1) {
    terms *= static_cast<double>(data.counts.frames);
  }
  return terms > 0 ? std::min(1.0, terms / sum(data.counts.values)) : 0;
}

}  // namespace

Coverage coverage_of(const Grid& map, const Grid& image, const Lines& lines,
                     const Measurement& data, std::span<const Index> bins) {
  const Index rows = std::ssize(data.counts.values) / data.counts.frames;
  const double low = map.low_edge(2);
  const double high = low + map.extent(2);
  std::array<double, 2> all{};     // Counts that meet the box, and that miss it.
  std::array<double, 3> direct{};  // Counts below the box, within it and above it.
  std::array<double, 2> reach{1e9, -1e9};
  double rows_seen = 0;
  double direct_seen = 0;
  // One row at random from each stretch, since an even stride could meet a sinogram's periods.
  const Index stride = divide_up(rows, most_rows_sampled);
  for (Index first = 0; first < rows; first += stride) {
    const Index row = first + static_cast<Index>(scramble(first) % std::min(stride, rows - first));
    double counts = 0;
    for (Index frame = 0; frame < data.counts.frames; ++frame)
      counts += data.counts.at(frame, row, 0);
    const Index bin = bins.empty() ? row : bins[row];
    const auto line = counts > 0 ? lines.line(bin) : std::nullopt;
    if (!line || Path(*line).clip(image, 0).length() <= 0) continue;
    ++rows_seen;
    all[Path(*line).clip(map, 1e-3).length() > 0 ? 0 : 1] += counts;
    const double z = line->from[2];
    const double half = lines.axial_spacing_mm(bin) / 2;
    if (std::abs(line->to[2] - z) > half) continue;
    ++direct_seen;
    direct[z < low - 1e-3 ? 0 : z > high + 1e-3 ? 2 : 1] += counts;
    reach = {std::min(reach[0], z - half), std::max(reach[1], z + half)};
  }
  Coverage coverage{.background = background_of(data)};
  if (rows_seen >= fewest_rows) coverage.missing = all[1] / (all[0] + all[1]);
  const double within = std::min(high, reach[1]) - std::max(low, reach[0]);
  for (const auto& [counts, mm] :
       {std::pair{direct[0], low - reach[0]}, {direct[2], reach[1] - high}}) {
    if (direct_seen >= fewest_rows && direct[1] > 0 && mm > shortest_end * (reach[1] - reach[0]))
      coverage.beyond_an_end = std::max(coverage.beyond_an_end, counts / mm / (direct[1] / within));
  }
  return coverage;
}

}  // namespace recko::pet
