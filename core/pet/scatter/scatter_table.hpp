#pragma once

#include "core/device/array.hpp"
#include "core/pet/scatter/coarse_detectors.hpp"
#include "core/pet/streams/event_tracer.hpp"

namespace recko::pet {

/// Factors at the scanner's two ends and its middle. A line interpolates them at its own middle.
using AxialScales = std::array<float, 3>;

/// The weights of that interpolation.
RECKO_KERNEL_FUNCTION AxialScales axial_weights(const Spot& a, const Spot& b, int along) {
  const float at = along > 1 ? (a.along + b.along) / static_cast<float>(along - 1) - 1 : 0;
  return {fmaxf(-at, 0), 1 - fabsf(at), fmaxf(at, 0)};
}

/// Scatter between coarse detectors, wherever its values live.
struct ScatterLookup {
  const float* values;  ///< [point][point][time of flight]
  int around;
  int along;
  int times = 1;
  float time_mm = 1;  ///< The width of a bin. The middle of all is the middle of the line.
  AxialScales scales{1, 1, 1};

  /// Coincidences for each mm^4 of the two faces, times both their heights.
  RECKO_KERNEL_FUNCTION float between(const Spot& a, const Spot& b, float tof_mm) const {
    const float at = times > 1 ? tof_mm / time_mm + static_cast<float>(times - 1) / 2 : 0;
    if (times > 1 && !(at >= 0 && at < static_cast<float>(times - 1))) return 0;
    const auto bin = static_cast<int>(at);
    const float late = at - static_cast<float>(bin);
    float sum = 0;
    for_each_corner(a, around, along, [&](int first, float one) {
      for_each_corner(b, around, along, [&](int second, float other) {
        const float* own = values + (Index{first} * around * along + second) * times + bin;
        sum += one * other * (times > 1 ? own[0] + late * (own[1] - own[0]) : own[0]);
      });
    });
    return sum / time_mm;
  }

  /// The integral of activity, in mm, that would give the line as many true counts if there were
  /// no attenuation. With time of flight, it is for each mm towards `b`.
  RECKO_KERNEL_FUNCTION float operator()(const Spot& a, const Spot& b, float tof_mm) const {
    float square = 0;
    float at_a = 0;
    float at_b = 0;
    float scale = 0;
    const AxialScales weights = axial_weights(a, b, along);
    for (int i = 0; i < 3; ++i) {
      const float way = b.place[i] - a.place[i];
      square += way * way;
      at_a -= way * a.normal[i];
      at_b += way * b.normal[i];
      scale += weights[i] * scales[i];
    }
    if (square == 0) return 0;
    const float length = sqrtf(square);
    const float areas = a.area(fmaxf(at_a / length, 0.05F)) * b.area(fmaxf(at_b / length, 0.05F));
    return scale * between(a, b, tof_mm) * square / (a.height * b.height * areas);
  }
};

/// Owns such values.
class ScatterTable {
 public:
  /// The values start as 0.
  ScatterTable(Place place, const CoarseDetectors& detectors, int times, double time_mm);

  Place place() const { return place_; }
  const ScatterLookup& lookup() const { return lookup_; }
  const Array<float>& values() const { return values_; }
  void set_scales(const AxialScales& scales) { lookup_.scales = scales; }

  /// [pair of points]: the sum over the time of flight, and that sum weighted by it, in mm.
  std::array<std::vector<float>, 2> moments() const;

  /// Adds an amount to each pair, as a Gaussian in the time of flight.
  void add(std::span<const float> amounts, std::span<const float> centres_mm, double sigma_mm);

  /// The scatter of lines between `spots`, times a factor. All three live with the table.
  void look_up(std::span<const Spot> spots, std::span<const PackedEvent> lines, double factor,
               std::span<float> out) const;

 private:
  Place place_;
  Array<float> values_;
  ScatterLookup lookup_;
};

}  // namespace recko::pet
