#include "core/pet/solvers/fbp.hpp"

#include <numbers>

#include "core/pet/solvers/fbp_kernels.hpp"

namespace recko::pet {
namespace {

using std::numbers::pi;

/// Planes of constant z, each with a line of values for every view.
struct Rebinned {
  Index planes;
  Index views;
  Index width;
  double plane_mm;
  std::vector<float> values = std::vector<float>(planes * views * width);
};

/// Interpolates linearly between the places that have a value. It is 0 beyond them.
void resample(std::span<const double> places, std::span<const double> values, double first,
              double step, std::span<float> out) {
  std::size_t next = 1;
  for (std::size_t i = 0; i < out.size(); ++i) {
    const double at = first + static_cast<double>(i) * step;
    out[i] = 0;
    if (places.size() < 2 || at < places.front() - 1e-6 || at > places.back() + 1e-6) continue;
    while (next + 1 < places.size() && places[next] < at) ++next;
    out[i] =
        static_cast<float>(std::lerp(values[next - 1], values[next],
                                     (at - places[next - 1]) / (places[next] - places[next - 1])));
  }
}

/// The filter's response at each whole number of bins, times the width of a bin.
std::vector<float> ramp_kernel(Index width, double bin_mm, const FbpFilter& filter) {
  // The integral of 2 f cos(2 pi f n) up to the cut-off.
  const double top = filter.cutoff / 2;
  const auto ramp = [&](double n) {
    const double angle = 2 * pi * top * n;
    return std::abs(angle) < 1e-4
               ? top * top
               : 2 * top * top *
                     (std::sin(angle) / angle + (std::cos(angle) - 1) / (angle * angle));
  };
  std::vector<float> kernel;
  for (Index i = 1 - width; i < width; ++i) {
    const auto n = static_cast<double>(i);
    const double side = 1 / filter.cutoff;
    kernel.push_back(static_cast<float>(
        (filter.hann ? ramp(n) / 2 + (ramp(n - side) + ramp(n + side)) / 4 : ramp(n)) / bin_mm));
  }
  return kernel;
}

/// Each line goes to the plane of its middle. Dividing the sums, and not each bin, weights bins by
/// their efficiency, and leaves out those with none.
class Rebinning {
 public:
  Rebinning(const SinogramLines& lines, const Measurement& data, Index frame)
      : lines_(lines), data_(data), frame_(frame) {
    const Sinogram& g = lines.sinogram();
    plane_mm = g.segments.size() == 1 ? lines.axial_step_mm(0) : g.ring_spacing_mm / 2;
    for (Index segment = 0; segment < std::ssize(g.segments); ++segment)
      planes = std::max(planes, 1 + stride(segment) * (g.segments[segment].axial_positions - 1));
  }

  /// The line integrals of a view of a plane, at the distances from the axis that have any.
  void gather(Index plane, Index view, std::vector<double>& places,
              std::vector<double>& integrals) const {
    const Sinogram& g = lines_.sinogram();
    std::vector<std::array<double, 3>> sums(g.tangential_positions);  // Counts, factors and s.
    for (Index segment = 0; segment < std::ssize(g.segments); ++segment) {
      const Index count = g.segments[segment].axial_positions;
      const Index along = plane - (planes - 1 - stride(segment) * (count - 1)) / 2;
      if (along < 0 || along % stride(segment) != 0 || along / stride(segment) >= count) continue;
      for (Index j = 0; j < g.tangential_positions; ++j) {
        const SinogramLines::Bin bin{segment, view, along / stride(segment),
                                     j - g.tangential_positions / 2};
        const auto ray = lines_.ray(bin);
        for (Index row = lines_.row(bin); ray && row < g.rows();
             row += lines_.rows() / g.tof_bins) {
          const double factor = data_.scale(frame_) * data_.factor(frame_, row);
          if (factor == 0) continue;
          sums[j] = {sums[j][0] + data_.counts.at(frame_, row, 0) - data_.background(frame_, row),
                     sums[j][1] + factor * std::sqrt(1 + ray->slope * ray->slope) /
                                      static_cast<double>(g.tof_bins),
                     ray->s};
        }
      }
    }
    places.clear();
    integrals.clear();
    for (const auto& [counts, factors, s] : sums) {
      if (factors == 0 || (!places.empty() && s <= places.back())) continue;
      places.push_back(s);
      integrals.push_back(counts / factors);
    }
  }

  Index planes = 1;
  double plane_mm;

 private:
  Index stride(Index segment) const {
    return std::llround(lines_.axial_step_mm(segment) / plane_mm);
  }

  const SinogramLines& lines_;
  const Measurement& data_;
  Index frame_;
};

/// The bins are evenly spaced, with the middle one on the axis.
Rebinned even_planes(const SinogramLines& lines, const Rebinning& rebinning) {
  const double bin_mm = lines.line_spacing_mm();
  const Index half = lines.sinogram().tangential_positions / 2;
  Rebinned rebinned{rebinning.planes, lines.sinogram().views, 2 * half + 1, rebinning.plane_mm};
  for_each_range("pet::fbp::rebin", rebinned.planes * rebinned.views, [&](Index begin, Index end) {
    std::vector<double> places;
    std::vector<double> integrals;
    for (Index i = begin; i < end; ++i) {
      rebinning.gather(i / rebinned.views, i % rebinned.views, places, integrals);
      resample(places, integrals, -static_cast<double>(half) * bin_mm, bin_mm,
               std::span(rebinned.values).subspan(i * rebinned.width, rebinned.width));
    }
  });
  return rebinned;
}

/// The mean of the planes within a slice, each weighted by its overlap. A thin slice takes the
/// thickness of a plane, which makes that an interpolation.
std::vector<float> slice_of(const Rebinned& rebinned, double z, double thickness) {
  const double middle = z / rebinned.plane_mm + static_cast<double>(rebinned.planes - 1) / 2;
  const double half = std::max(1.0, thickness / rebinned.plane_mm) / 2;
  std::vector<float> slice(rebinned.views * rebinned.width);
  double total = 0;
  for (Index plane = 0; plane < rebinned.planes; ++plane) {
    const auto at = static_cast<double>(plane);
    const double overlap = std::min(at + 0.5, middle + half) - std::max(at - 0.5, middle - half);
    if (overlap < 1e-6) continue;
    total += overlap;
    for (std::size_t i = 0; i < slice.size(); ++i)
      slice[i] += static_cast<float>(overlap) * rebinned.values[plane * slice.size() + i];
  }
  for (float& value : slice) value = total > 0 ? static_cast<float>(value / total) : 0;
  return slice;
}

}  // namespace

std::vector<float> filtered_back_projection(const SinogramLines& lines, const Measurement& data,
                                            Index frame, const Grid& grid,
                                            const FbpFilter& filter) {
  const Profiled region("pet::fbp");
  const double reach = std::hypot(std::abs(grid.middle(0)) + grid.extent(0) / 2,
                                  std::abs(grid.middle(1)) + grid.extent(1) / 2);
  const Rebinned rebinned = even_planes(lines, Rebinning(lines, data, frame));
  const double bin_mm = lines.line_spacing_mm();
  const Index half = std::max(
      rebinned.width / 2, static_cast<Index>(std::min(reach, lines.bore_radius_mm()) / bin_mm) + 2);
  const Index size = rebinned.views * rebinned.width;
  FbpSlices slices{
      rebinned.width, bin_mm, {}, std::vector<float>(round_up(grid.shape[2], 8) * size)};
  for (Index view = 0; view < rebinned.views; ++view)
    slices.directions.push_back(lines.direction(view));
  for_each_range("pet::fbp::slices", grid.shape[2], [&](Index begin, Index end) {
    for (Index z = begin; z < end; ++z) {
      const std::vector<float> slice =
          slice_of(rebinned, grid.centre(2, static_cast<double>(z)), grid.voxel_mm[2]);
      for (Index i = 0; i < size; ++i) slices.values[(z / 8 * size + i) * 8 + z % 8] = slice[i];
    }
  });
  return filter_and_back_project(best_place(), slices, ramp_kernel(2 * half + 1, bin_mm, filter),
                                 grid);
}

}  // namespace recko::pet
