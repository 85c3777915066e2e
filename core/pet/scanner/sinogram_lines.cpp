#include "core/pet/scanner/sinogram_lines.hpp"

#include <algorithm>
#include <numbers>

#include "core/pet/scanner/scanners.hpp"

namespace recko::pet {
namespace {

using std::numbers::pi;

Index find_segment(const Sinogram& sinogram, const Sinogram::Segment& segment) {
  const auto found = std::ranges::find(sinogram.segments, segment);
  return found == sinogram.segments.end() ? -1 : found - sinogram.segments.begin();
}

}  // namespace

SinogramLines::SinogramLines(Sinogram sinogram) : sinogram_(std::move(sinogram)), first_row_{0} {
  const Sinogram& g = sinogram_;
  for (const auto& [low, high, axial] : g.segments) {
    first_row_.push_back(first_row_.back() + axial * g.views * g.tangential_positions);
    opposite_.push_back(find_segment(g, {-high, -low, axial}));
  }
  const auto views = static_cast<double>(g.views);
  const auto crystals = static_cast<double>(std::max<Index>(g.crystals_per_ring, 1));
  // A view that merges several lies at their mean angle.
  const bool merged = g.crystals_per_ring > 0 && g.crystals_per_ring % (2 * g.views) == 0;
  first_view_ =
      views * (g.view_offset_rad / pi + (merged ? (crystals / (2 * views) - 1) / crystals : 0));
  for (Index view = 0; view < g.views; ++view) {
    const double angle = pi * (static_cast<double>(view) + first_view_) / views;
    directions_.push_back({std::cos(angle), std::sin(angle)});
  }
  for (Index j = 0; j < g.tangential_positions; ++j) {
    const Index from_axis = j - g.tangential_positions / 2;
    distances_.push_back(distance(static_cast<double>(from_axis)));
  }
  if (!g.has_blocks()) return;
  for (const Crystal& crystal : crystals_of(g).crystals) ends_.push_back(crystal.centre);
}

double SinogramLines::distance(double tangential) const {
  const Sinogram& g = sinogram_;
  if (g.arc_corrected) return tangential * g.bin_size_mm;
  return g.radius_mm *
         std::sin(pi * tangential / static_cast<double>(std::max<Index>(g.crystals_per_ring, 1)));
}

double SinogramLines::tof_mm(Index row) const {
  const Index bin = row / first_row_.back();
  return static_cast<double>(sinogram_.tof_bins - 1 - 2 * bin) / 2 * sinogram_.tof_bin_ps *
         mm_per_ps;
}

SinogramLines::Bin SinogramLines::bin(Index row) const {
  const Sinogram& g = sinogram_;
  const Index tof = row < first_row_.back() ? 0 : row / first_row_.back();
  row -= tof * first_row_.back();
  const Index segment = std::ranges::upper_bound(first_row_, row) - first_row_.begin() - 1;
  const Index line = (row - first_row_[segment]) / g.tangential_positions;
  const Index t = (row - first_row_[segment]) % g.tangential_positions - g.tangential_positions / 2;
  const Index axial = g.segments[segment].axial_positions;
  if (g.view_is_slower) return {segment, line / axial, line % axial, t, tof};
  return {segment, line % g.views, line / g.views, t, tof};
}

Index SinogramLines::row(const Bin& bin) const {
  const Sinogram& g = sinogram_;
  const Index j = bin.tangential + g.tangential_positions / 2;
  if (bin.segment < 0 || j < 0 || j >= g.tangential_positions) return -1;
  return bin.tof * first_row_.back() + first_row_[bin.segment] +
         g.line_offset(g.segments[bin.segment], bin.view, bin.axial) + j;
}

double SinogramLines::axial_step_mm(Index segment) const {
  const auto& [low, high, axial] = sinogram_.segments[segment];
  return sinogram_.ring_spacing_mm / (low == high ? 1 : 2);
}

std::optional<SinogramLines::Ray> SinogramLines::ray(const Bin& bin, double aside) const {
  const Sinogram& g = sinogram_;
  const double s = distances_[bin.tangential + g.tangential_positions / 2];
  if (std::abs(s) >= g.radius_mm) return std::nullopt;
  const double reach = std::sqrt(g.radius_mm * g.radius_mm - s * s);
  const auto& [low, high, axial] = g.segments[bin.segment];
  const double m =
      static_cast<double>(2 * bin.axial - (axial - 1)) / 2 * axial_step_mm(bin.segment);
  const double slope = static_cast<double>(low + high) * g.ring_spacing_mm / (4 * reach);
  const auto t = static_cast<double>(bin.tangential);
  const double shift = aside == 0 ? 0 : aside * (distance(t + 1) - distance(t - 1)) / 2;
  return Ray{s + shift, directions_[bin.view][0], directions_[bin.view][1], m, slope, reach};
}

std::optional<Line> SinogramLines::line(Index row) const {
  const Bin at = bin(row);
  if (!ends_.empty()) {
    const Index around = sinogram_.crystals_per_ring;
    const Index apart = sinogram_.segments[at.segment].min_ring_difference;
    const auto [first, second] = crystals_at(at.view, at.tangential, around);
    if (first == second) return std::nullopt;
    return Line{ends_[(at.axial + std::max<Index>(0, -apart)) * around + first],
                ends_[(at.axial + std::max<Index>(0, apart)) * around + second]};
  }
  const auto found = ray(at);
  if (!found) return std::nullopt;
  return Line{found->at(found->reach), found->at(-found->reach)};
}

double SinogramLines::line_spacing_mm() const {
  const Sinogram& g = sinogram_;
  return g.arc_corrected ? g.bin_size_mm
                         : pi * g.radius_mm / static_cast<double>(g.crystals_per_ring);
}

bool SinogramLines::has_mirror(unsigned axes) const {
  if (!ends_.empty()) return axes == 0;
  // Flipping one of x and y negates angles, which must then fall on views again.
  const bool negates = (axes & 3U) == 1 || (axes & 3U) == 2;
  if (negates && std::abs(2 * first_view_ - std::round(2 * first_view_)) > 1e-9) return false;
  return axes == 0 || std::ranges::count(opposite_, -1) == 0;
}

/// The mirrored angle in views, before it is brought back into half a turn.
Index SinogramLines::turned_view(Index view, unsigned axes) const {
  if (((axes ^ (axes >> 1U)) & 1U) != 0) view = -view - std::llround(2 * first_view_);
  return (axes & 1U) != 0 ? view + sinogram_.views : view;
}

Index SinogramLines::mirror_row(Index row, unsigned axes) const {
  Bin image = bin(row);
  // Each flipped axis reverses the slope. So does half a turn, which also negates s.
  const bool half_turn =
      modulo(turned_view(image.view, axes), 2 * sinogram_.views) >= sinogram_.views;
  image.view = mirror_view(image.view, axes);
  if (half_turn) image.tangential = -image.tangential;
  if ((std::popcount(axes & 3U) == 1) != half_turn) image.tof = sinogram_.tof_bins - 1 - image.tof;
  if ((axes & 4U) != 0)
    image.axial = sinogram_.segments[image.segment].axial_positions - 1 - image.axial;
  if ((std::popcount(axes) % 2 == 1) != half_turn) image.segment = opposite_[image.segment];
  return this->row(image);
}

std::optional<std::vector<float>> reordered(std::span<const float> values, const Sinogram& from,
                                            const Sinogram& to) {
  if (from.views != to.views || from.tof_bins != to.tof_bins ||
      from.tangential_positions != to.tangential_positions ||
      !std::ranges::is_permutation(from.segments, to.segments)) {
    return std::nullopt;
  }
  const SinogramLines source(from);
  const SinogramLines target(to);
  std::vector<float> result(values.size());
  for (Index row = 0; row < std::ssize(values); row += to.tangential_positions) {
    SinogramLines::Bin bin = target.bin(row % target.rows());
    bin.segment = find_segment(from, to.segments[bin.segment]);
    const Index frame_start = row - row % target.rows();
    std::copy_n(&values[frame_start + source.row(bin)], to.tangential_positions, &result[row]);
  }
  return result;
}

}  // namespace recko::pet
