#include "io/pet/pictures/view.hpp"

#include <fmt/format.h>

#include "io/files/text.hpp"

namespace recko::io {
namespace {

/// The positive values in each plane along each axis, with frames weighted by their time.
std::array<std::vector<double>, 3> profiles_of(const Image& image) {
  const Shape& shape = image.grid.shape;
  const std::vector<pet::Frame> times = timed_frames(image.notes.scan);
  std::array<std::vector<double>, 3> profiles;
  for (int axis = 0; axis < 3; ++axis) profiles[axis].resize(shape[axis]);
  for (Index line = 0; line < std::ssize(image.values) / shape[0]; ++line) {
    const Index frame = line / (shape[1] * shape[2]);
    const double weight = frame < std::ssize(times) ? times[frame].duration_s : 1;
    double sum = 0;
    for (Index x = 0; x < shape[0]; ++x) {
      const float own = image.values[line * shape[0] + x];
      const double value = own > 0 && std::isfinite(own) ? weight * own : 0;
      profiles[0][x] += value;
      sum += value;
    }
    profiles[1][line % shape[1]] += sum;
    profiles[2][line / shape[1] % shape[2]] += sum;
  }
  return profiles;
}

/// The fullest plane within a tenth of the image from the centre of mass. If that is nearly empty,
/// as between two sources, the fullest of all.
Index plane_to_show(const std::vector<double>& profile) {
  const Index size = std::ssize(profile);
  double mass = 0;
  double moment = 0;
  for (Index i = 0; i < size; ++i) {
    mass += profile[i];
    moment += profile[i] * static_cast<double>(i);
  }
  const Index centre = mass > 0 ? std::llround(moment / mass) : size / 2;
  Index chosen = centre;
  for (Index i = std::max<Index>(0, centre - size / 10); i <= centre + size / 10 && i < size; ++i) {
    if (profile[i] > 1.1 * profile[chosen]) chosen = i;
  }
  const auto fullest = std::ranges::max_element(profile);
  return profile[chosen] < *fullest / 20 ? fullest - profile.begin() : chosen;
}

/// A few noisy voxels must not darken the rest, so the brightest thousandth saturate. Negative
/// values are shown only if they are a good part of the range.
Interval levels_of(std::vector<double> values) {
  std::erase_if(values, [](double value) { return value == 0 || !std::isfinite(value); });
  if (values.empty()) return {0, 1};
  const auto ranked = [&](Index rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values[rank];
  };
  const Index skipped = std::ssize(values) / 1000;
  const double high = std::max(0.0, ranked(std::ssize(values) - 1 - skipped));
  const double low = ranked(skipped);
  return {low < -0.25 * high ? low : 0, high};
}

/// From the values that `shown` gives for each frame, or of very many frames, for some.
template <class Shown>
Interval levels_over_frames(const Image& image, const Shown& shown) {
  std::vector<double> values;
  for (Index frame = image.frames() - 1; frame >= 0; frame -= divide_up(image.frames(), 64))
    std::ranges::copy(shown(frame), std::back_inserter(values));
  return levels_of(std::move(values));
}

Interval levels_of_slices(const Image& image, const Shape& through) {
  return levels_over_frames(image, [&](Index frame) {
    std::vector<double> values;
    for (const ViewPlane& plane : view_planes)
      std::ranges::copy(slice_of(image, frame, plane, through).values, std::back_inserter(values));
    return values;
  });
}

std::array<std::string, 2> marks_of(const Image& image, int axis) {
  const auto position = image.patient_axes
                            ? std::optional<std::size_t>(0)  // They are shown as if it were this.
                            : named<std::size_t>(pet::position_names, image.notes.scan.position);
  if (!position) return {fmt::format("-{}", "xyz"[axis]), fmt::format("+{}", "xyz"[axis])};
  std::array marks{std::string(1, "LPF"[axis]), std::string(1, "RAH"[axis])};
  if (((pet::reversed_axes[*position] >> axis) & 1U) != 0) std::swap(marks[0], marks[1]);
  return marks;
}

}  // namespace

View::View(const Image& image, const Backdrop& backdrop) : is_reversed(image.patient_axes) {
  const Grid& grid = image.grid;
  const auto profiles = profiles_of(image);
  for (int axis = 0; axis < 3; ++axis) {
    through[axis] = backdrop.through_mm ? grid.nearest(axis, (*backdrop.through_mm)[axis])
                                        : plane_to_show(profiles[axis]);
    marks[axis] = marks_of(image, axis);
  }
  levels = backdrop.levels ? *backdrop.levels : levels_of_slices(image, through);
  if (!backdrop.anatomy.values.empty())
    anatomy_levels = levels_of_slices(backdrop.anatomy, through);
}

ColourMap slice_of(const Image& image, Index frame, const ViewPlane& plane, Shape through) {
  ColourMap map =
      ColourMap::of_plane(image.grid, plane.across, plane.down, through,
                          [values = image.frame(frame)](Index voxel) { return values[voxel]; });
  map.label = image.units;
  return map;
}

ColourMap projection_of(const Image& image, Index frame) {
  const Shape& shape = image.grid.shape;
  ColourMap map = slice_of(image, frame, view_planes.back(), {});
  map.keeps_peaks = true;
  for (Index line = 0; line < shape[1] * shape[2]; ++line) {
    const auto largest = map.values.begin() + line / shape[1] * shape[0];
    const auto own = image.frame(frame).subspan(line * shape[0], shape[0]);
    std::transform(own.begin(), own.end(), largest, largest,
                   [](double a, double b) { return std::max(b, a); });
  }
  return map;
}

Interval levels_of_projections(const Image& image) {
  return levels_over_frames(image, [&](Index frame) { return projection_of(image, frame).values; });
}

std::string frame_label(const Image& image, Index frame) {
  const std::vector<pet::Frame> times = timed_frames(image.notes.scan);
  const Index gates = image.notes.gates;
  std::string label = image.frames() > gates ? fmt::format("frame {}", frame / gates) : "";
  if (gates > 1) label += fmt::format("{}gate {}", label.empty() ? "" : ", ", frame % gates);
  if (std::ssize(times) != image.frames()) return label;
  return fmt::format("{}{}{:g} to {:g} s", label, label.empty() ? "" : ", ", times[frame].start_s,
                     times[frame].end_s());
}

}  // namespace recko::io
