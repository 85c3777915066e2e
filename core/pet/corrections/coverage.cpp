#include "core/pet/corrections/coverage.hpp"

#include <numbers>
#include <numeric>

#include "core/base/sampling.hpp"
#include "core/pet/models/ray_tracing.hpp"

namespace recko::pet {
namespace {

constexpr Index most_rows_sampled = 200000;
constexpr Index fewest_rows = 200;   // With counts. Their Poisson error is then 7%.
constexpr Index directions = 16;     // Across the axis, in half a turn.
constexpr double least_part = 0.08;  // Of the counts, beyond one end. Less does little harm.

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

/// The counts of lines that are nearly parallel, along their normal. The box is from -1 to 1.
class BoxProfile {
 public:
  /// Counts are spread over `place` +- `half`, so that the lines' spacing leaves no pattern.
  struct Sample {
    double place, half, counts, variance;
  };

  void add(const Sample& sample) {
    samples_.push_back(sample);
    half_ = std::max(half_, sample.half);
    reach_ = {std::min(reach_[0], sample.place - sample.half),
              std::max(reach_[1], sample.place + sample.half)};
  }

  /// Coverage::beyond_an_end for the end at `side`, which is -1 or 1.
  double beyond(double side, double limit) const {
    const double start = 1 + half_ / 2;  // Activity at the very end blurs this far.
    const double end = side > 0 ? reach_[1] : -reach_[0];
    if (std::ssize(samples_) < fewest_rows ||
        strip(side, start, end).counts < least_part * strip(1, reach_[0], reach_[1]).counts)
      return 0;
    // A hot spot near the end has scatter that is dense beside the box's mean, but not beside it.
    const double width = std::max(0.25, 2 * half_);
    const Strip within =
        std::ranges::max({strip(side, -1, 1), strip(side, 1 - width, 1)}, {}, &Strip::density);
    double worst = 0;
    for (int i = 0; start + i * width < end && within.density > 0; ++i) {
      const Strip out = strip(side, start + i * width, start + (i + 1) * width);
      // There are many strips, so chance is ruled out by three errors beyond the limit.
      if (out.density - limit * within.density > 3 * std::hypot(out.error, limit * within.error))
        worst = std::max(worst, out.density / within.density);
    }
    return worst;
  }

 private:
  struct Strip {
    double counts = 0, density = 0, error = 0;
  };

  /// Of side * place from `low` to `high`, as far as any line reaches.
  Strip strip(double side, double low, double high) const {
    low = std::max(low, side > 0 ? reach_[0] : -reach_[1]);
    high = std::min(high, side > 0 ? reach_[1] : -reach_[0]);
    if (high <= low) return {};
    double counts = 0;
    double variance = 0;
    for (const Sample& s : samples_) {
      const double at = side * s.place;
      const double part = (std::min(high, at + s.half) - std::max(low, at - s.half)) / (2 * s.half);
      if (part <= 0) continue;
      counts += part * s.counts;
      variance += part * part * s.variance;
    }
    return {counts, counts / (high - low), std::sqrt(variance) / (high - low)};
  }

  std::vector<Sample> samples_;
  double half_ = 0;
  std::array<double, 2> reach_{1e30, -1e30};
};

/// One for each direction of the normal, from x towards y, and the last for z.
using BoxProfiles = std::array<BoxProfile, directions + 1>;

void add_across(const Grid& map, double bore_mm, double spacing_mm, const Line& line, double counts,
                double variance, BoxProfiles& profiles) {
  constexpr double step = std::numbers::pi / directions;
  double angle = std::atan2(line.from[0] - line.to[0], line.to[1] - line.from[1]);
  if (angle < -step / 2) angle += std::numbers::pi;
  if (angle >= std::numbers::pi - step / 2) angle -= std::numbers::pi;
  const double x = std::cos(angle);
  const double y = std::sin(angle);
  const double offset = x * line.from[0] + y * line.from[1];
  const double scale = 2 / (std::abs(x) * map.extent(0) + std::abs(y) * map.extent(1));
  // Lines crowd towards the wall of a ring, and so do randoms. This weight makes those flat.
  const double radius = std::max(
      {bore_mm, std::hypot(line.from[0], line.from[1]), std::hypot(line.to[0], line.to[1]), 1e-9});
  const double weight = std::sqrt(std::max(0.0, 1 - std::pow(offset / radius, 2)));
  profiles[std::clamp<Index>(std::llround(angle / step), 0, directions - 1)].add(
      {scale * (offset - x * map.middle(0) - y * map.middle(1)), scale * spacing_mm / 2,
       weight * counts, weight * weight * variance});
}

void find_worst_end(const BoxProfiles& profiles, Coverage& coverage) {
  for (Index i = 0; i <= directions; ++i) {
    for (const double side : {-1.0, 1.0}) {
      const double beyond = profiles[i].beyond(side, coverage.limit);
      if (beyond <= coverage.beyond_an_end) continue;
      const Index quarter = (4 * i + directions) / (2 * directions);  // The normal: x, y or -x.
      coverage.beyond_an_end = beyond;
      coverage.axis = i == directions ? 2 : static_cast<int>(quarter % 2);
      coverage.is_high_end = (side > 0) == (i == directions || quarter < 2);
    }
  }
}

}  // namespace

Coverage coverage_of(const Grid& map, const Grid& image, const Lines& lines,
                     const Measurement& data, std::span<const Index> bins) {
  const Index rows = std::ssize(data.counts.values) / data.counts.frames;
  std::array<double, 2> all{};  // Counts that meet the box, and that miss it.
  BoxProfiles profiles;
  Index rows_seen = 0;
  const double bore_mm = lines.bore_radius_mm();
  const double spacing_mm = lines.line_spacing_mm();
  const Index stride = divide_up(rows, most_rows_sampled);
  for (Index first = 0; first < rows; first += stride) {
    const Index row = one_of_stretch(first, stride, rows);
    double counts = 0;
    for (Index frame = 0; frame < data.counts.frames; ++frame)
      counts += data.counts.at(frame, row, 0);
    const Index bin = bins.empty() ? row : bins[row];
    const auto line = counts > 0 ? lines.line(bin) : std::nullopt;
    if (!line || Path(*line).clip(image, 0).length() <= 0) continue;
    ++rows_seen;
    all[Path(*line).clip(map, 1e-3).length() > 0 ? 0 : 1] += counts;
    const double variance = stride > 1 ? counts * counts : counts;  // Of sampling, or Poisson's.
    add_across(map, bore_mm, spacing_mm, *line, counts, variance, profiles);
    // Only direct lines have a known z.
    const double z = line->from[2];
    const double half = lines.axial_spacing_mm(bin) / 2;
    const double scale = 2 / map.extent(2);
    if (std::abs(line->to[2] - z) <= half)
      profiles.back().add({scale * (z - map.middle(2)), scale * half, counts, variance});
  }
  Coverage coverage{.limit = (1 + background_of(data)) / 2};
  if (rows_seen >= fewest_rows) coverage.missing = all[1] / (all[0] + all[1]);
  find_worst_end(profiles, coverage);
  return coverage;
}

}  // namespace recko::pet
