#pragma once

#include <numbers>

#include "core/pet/models/ray_matrix.hpp"
#include "core/pet/models/ray_tracing.hpp"

namespace recko::pet {

/// A Gaussian in the distance from a line to a voxel's centre, cut off at `radius_mm`. Its
/// cross-section is normalised.
struct Tube {
  double fwhm_mm;
  double radius_mm;
};

/// Finds the voxels of a tube, on the host or in a kernel.
struct TubeTracer {
  Grid grid;
  double fov_radius_mm = 0;
  double radius_mm = 0;
  float halvings = 0;  ///< Of the Gaussian, for each mm^2 of squared distance.
  float height = 0;
  Point per_mm{};

  TubeTracer() = default;
  TubeTracer(const Grid& image, double field_mm, const Tube& tube)
      : grid(image),
        fov_radius_mm(field_mm),
        radius_mm(tube.radius_mm),
        per_mm{1 / grid.voxel_mm[0], 1 / grid.voxel_mm[1], 1 / grid.voxel_mm[2]} {
    const double rate = 4 / (tube.fwhm_mm * tube.fwhm_mm);
    const double integral = std::numbers::pi / (rate * std::numbers::ln2) *
                            (1 - std::exp2(-rate * radius_mm * radius_mm));
    halvings = static_cast<float>(rate);
    height = static_cast<float>(grid.voxel_mm[0] * grid.voxel_mm[1] * grid.voxel_mm[2] / integral);
  }

  /// The voxels of one column, from `first` up to the plane `end`. A voxel's squared distance from
  /// the line is p^2 + q^2: p across the line as seen from above, and q within its vertical plane.
  struct Run {
    Shape first;
    Index end;
    float p_squared;
    float q;  ///< Of the first.
    float q_step;
  };

  template <class Visit>
  RECKO_KERNEL_FUNCTION void for_each_run(const Line& line, const Visit& visit) const {
    const Path path(line);
    const double level = std::hypot(path.direction[0], path.direction[1]);
    if (level == 0) return;
    const std::array along{path.direction[0] / level, path.direction[1] / level};
    const double rise = path.direction[2] / level;
    const int major = std::abs(along[0]) > std::abs(along[1]) ? 0 : 1;
    const int minor = 1 - major;
    const double width = hair * radius_mm / std::abs(along[major]);
    const double lean = along[minor] / along[major];
    const double per_level = 1 / level;
    const double reach = path.end * level;
    for (Index slab = 0; slab < grid.shape[major]; ++slab) {
      const double ahead = grid.centre(major, static_cast<double>(slab)) - path.from[major];
      const auto across = indices_near(minor, path.from[minor] + ahead * lean, width);
      for (Index i = across[0]; i < across[1]; ++i) {
        const double aside = grid.centre(minor, static_cast<double>(i)) - path.from[minor];
        const double p = aside * along[major] - ahead * along[minor];
        const double u = ahead * along[major] + aside * along[minor];
        const double room = hair * radius_mm * radius_mm - p * p;
        if (room < 0 || std::abs(u - reach / 2) > hair * reach / 2 ||
            !within_radius(ahead + path.from[major], aside + path.from[minor], fov_radius_mm))
          continue;
        const double z = path.from[2] + u * rise;
        const auto up = indices_near(2, z, std::sqrt(room) * per_level);
        visit(Run{{major == 0 ? slab : i, major == 0 ? i : slab, up[0]},
                  up[1],
                  static_cast<float>(p * p),
                  static_cast<float>((grid.centre(2, static_cast<double>(up[0])) - z) * level),
                  static_cast<float>(grid.voxel_mm[2] * level)});
      }
    }
  }

 private:
  /// The first and the end of the voxels along an axis whose centres are within `half` of `middle`.
  RECKO_KERNEL_FUNCTION std::array<Index, 2> indices_near(int axis, double middle,
                                                          double half) const {
    const double index = (middle - grid.origin_mm[axis]) * per_mm[axis];
    const auto last = static_cast<double>(grid.shape[axis] - 1);
    return {
        static_cast<Index>(std::clamp(std::ceil(index - half * per_mm[axis]), 0.0, last + 1)),
        static_cast<Index>(std::clamp(std::floor(index + half * per_mm[axis]), -1.0, last)) + 1};
  }
};

}  // namespace recko::pet
