#include "core/pet/models/sampled_model.hpp"
#include "core/pet/models/solid_angle.hpp"

namespace recko::pet {
namespace {

class ApertureModel final : public SampledModel {
 public:
  ApertureModel(const PairLines& lines, const Grid& grid, double fov_radius_mm, int rays,
                const SolidAngle* solid_angle)
      : SampledModel(lines, grid, fov_radius_mm, rays, rays > 1 ? spread_of(lines.table()) : 0),
        solid_angle_(solid_angle) {
    for (int axis = 0; axis < 3; ++axis) {
      const double half = grid.extent(axis) / 2 - 1e-3 * grid.voxel_mm[axis];
      bool holds_all = true;
      for (Index i = 0; i < lines.crystals() && holds_all; ++i)
        holds_all = std::abs(lines.end(i)[axis] - grid.middle(axis)) <= half;
      half_[axis] = holds_all ? half : 1e9;
      middle_[axis] = grid.middle(axis);
    }
  }

  /// The rays of an image of the row are kept within the grid only after they are mirrored.
  void rays(Index row, std::vector<WeightedRay>& out) const override {
    const std::size_t first = out.size();
    if (rays_in_row() > 1) {
      SampledModel::rays(row, out);
    } else if (const auto line = pairs_.line(row)) {
      out.push_back({*line, weight_of(row)});
    }
    for (WeightedRay& ray : std::span(out).subspan(first))
      ray.line = {kept_within(ray.line.from), kept_within(ray.line.to)};
  }

 private:
  double weight_of(Index row) const {
    const auto [first, second] = pairs_.pair(row);
    return solid_angle_ != nullptr ? (*solid_angle_)(first, second) : 1;
  }

  /// A grid that holds the ends of all lines takes the slivers of crystal beyond it into its last
  /// plane. Otherwise that plane would be too bright.
  Point kept_within(Point point) const {
    for (int axis = 0; axis < 3; ++axis)
      point[axis] =
          middle_[axis] + std::clamp(point[axis] - middle_[axis], -half_[axis], half_[axis]);
    return point;
  }

  /// The part of its photons that a crystal stops, and their optical path through it.
  struct Stopping {
    double thickness;
    double chance;
  };

  Stopping stopping(Index crystal, const Point& direction) const {
    const CrystalBox& box = boxes_[crystal];
    const double thickness = pairs_.table().attenuation_per_mm * 2 * box.half[2] /
                             std::max(0.2, std::abs(dot(direction, box.axes[2])));
    return {thickness, -std::expm1(-thickness)};
  }

  /// Evenly over the face, and in depth as the photons are stopped.
  Point point_in(Index crystal, const Stopping& stop, Point shares) const {
    if (stop.thickness > 0) shares[2] = -std::log1p(-shares[2] * stop.chance) / stop.thickness;
    return boxes_[crystal].point(shares.data());
  }

  /// Rays come in twos, on opposite sides of the pair's line, so that their mean lies on it.
  void sample(Index row, Index count, std::vector<WeightedRay>& out) const override {
    const auto [a, b] = pairs_.pair(row);
    const double weight = weight_of(row) / static_cast<double>(count);
    if (weight == 0) return;
    const Point direction = unit(difference(pairs_.end(b), pairs_.end(a)));
    const Stopping in_a = stopping(a, direction);
    const Stopping in_b = stopping(b, direction);
    if (count % 2 == 1) out.push_back({{pairs_.end(a), pairs_.end(b)}, weight});
    PointShares sequence(row);
    for (Index i = 0; i < count / 2; ++i) {
      const auto& s = sequence.next();
      out.push_back(
          {{point_in(a, in_a, {s[0], s[1], s[2]}), point_in(b, in_b, {s[3], s[4], s[5]})}, weight});
      out.push_back({{point_in(a, in_a, {1 - s[0], 1 - s[1], 1 - s[2]}),
                      point_in(b, in_b, {1 - s[3], 1 - s[4], 1 - s[5]})},
                     weight});
    }
  }

  const SolidAngle* solid_angle_;
  Point middle_{};
  Point half_{};
};

}  // namespace

std::unique_ptr<RowSource> aperture_model(const PairLines& lines, const Grid& grid,
                                          double fov_radius_mm, int rays,
                                          const SolidAngle* solid_angle) {
  return std::make_unique<ApertureModel>(lines, grid, fov_radius_mm, rays, solid_angle);
}

int usual_rays(const PairLines& lines, const Grid& grid) {
  // The more crystals there are, the more of their lines cross each voxel, and the less their
  // depth matters beside the distance between them.
  const Index crystals = lines.crystals() - lines.table().clusters;
  const bool is_clinical =
      crystals > 16384 ||
      (crystals > 8192 && lines.bore_radius_mm() > 60 * lines.line_spacing_mm());
  const double at_half_a_crystal = is_clinical ? 1 : crystals <= 8192 ? 8 : 4;
  const double across = lines.line_spacing_mm() / 2 / std::min(grid.voxel_mm[0], grid.voxel_mm[1]);
  const double along = lines.axial_spacing_mm(0) / 2 / grid.voxel_mm[2];
  const double rays = at_half_a_crystal * across * std::max(along, std::min(1.0, across));
  return rays < 1.3 ? 1 : 2 * static_cast<int>(std::min(12.0, std::ceil(rays / 2 - 0.15)));
}

}  // namespace recko::pet
