#include "core/base/error.hpp"
#include "core/base/vectors.hpp"
#include "core/pet/models/models.hpp"
#include "core/pet/models/ray_tracing.hpp"

namespace recko::pet {

namespace {

/// The planes in the usual bin.
int stir_copies(const SinogramLines& lines, const Grid& grid) {
  const double step = lines.axial_step_mm(std::ssize(lines.sinogram().segments) - 1);
  return static_cast<int>(std::clamp(std::round(step / grid.voxel_mm[2]), 1.0, 1e4));
}

/// Its rays end on the faces of voxels, so it needs no field of view beside them.
class StirModel final : public BundleModel {
 public:
  StirModel(const SinogramLines& lines, const Grid& grid, int rays)
      : BundleModel(lines, grid, 1e7, rays * stir_copies(lines, grid), 0),
        sinogram_(lines),
        across_(rays) {
    for (Index segment = 0; segment < std::ssize(lines.sinogram().segments); ++segment) {
      const double planes = lines.axial_step_mm(segment) / grid.voxel_mm[2];
      if (planes < 0.5 || std::abs(planes - std::round(planes)) > 1e-3) {
        fail(Status::usage,
             "the stir model needs a z voxel size that divides the sinogram's axial step of {:g} "
             "mm, but it is {:g} mm; change the image, or use matrix.model = \"ray\"",
             lines.axial_step_mm(segment), grid.voxel_mm[2]);
      }
    }
  }

  Index expected_entries(Index row) const override {
    const auto bin = sinogram_.bin(row);
    const auto ray = sinogram_.ray(
        bin, spread(bin.tangential > 0 ? 0 : across_ - 1, across_));  // The innermost.
    if (!ray || !within_radius(ray->s, 0, radius_mm_)) return 0;
    const Path path = stretch(*ray, half_length(*ray), 0);
    const Index copies = planes(bin) + (ray->slope == 0 ? 1 - planes(bin) % 2 : 0);
    return across_ * copies * static_cast<Index>(1 + path.length() * path.voxels_per_mm(grid_));
  }

  void rays(Index row, std::vector<WeightedRay>& out) const override {
    const auto bin = sinogram_.bin(row);
    for (int i = 0; i < across_; ++i) {
      const auto ray = sinogram_.ray(bin, spread(i, across_));
      if (!ray || !within_radius(ray->s, 0, radius_mm_)) continue;
      ray->slope == 0 ? add_slab(*ray, sinogram_.axial_step_mm(bin.segment), out)
                      : add_copies(*ray, static_cast<int>(planes(bin)), out);
    }
  }

 private:
  using Ray = SinogramLines::Ray;

  Index planes(const SinogramLines::Bin& bin) const {
    return std::llround(sinogram_.axial_step_mm(bin.segment) / grid_.voxel_mm[2]);
  }

  double half_length(const Ray& ray) const {
    return std::sqrt(std::max(0.0, radius_mm_ * radius_mm_ - ray.s * ray.s));
  }

  static Path stretch(const Ray& ray, double half, double dz) {
    return Path({ray.at(-half, dz), ray.at(half, dz)});
  }

  /// Every voxel that the line touches within the circle gets its whole chord.
  void add(const Ray& ray, double dz, double weight, std::vector<WeightedRay>& out) const {
    const double half = half_length(ray);
    const double margin = diagonal_mm();
    const Path path = stretch(ray, half + margin, dz);
    const double inside = path.end / 2 * half / (half + margin) - voxel_tolerance * margin;
    const auto to_face = [&](double sign) {
      const Point from = moved(path.from, path.end / 2 + sign * inside, path.direction);
      double nearest = margin;
      for (int axis = 0; axis < 3; ++axis) {
        const double rate = sign * path.direction[axis] / grid_.voxel_mm[axis];
        const double at = (from[axis] - grid_.low_edge(axis)) / grid_.voxel_mm[axis];
        if (rate != 0)
          nearest = std::min(nearest, ((rate > 0 ? std::ceil(at) : std::floor(at)) - at) / rate);
      }
      return moved(from, sign * nearest, path.direction);
    };
    const Line line{to_face(-1), to_face(1)};
    if (dot(difference(line.to, line.from), path.direction) > voxel_tolerance * margin)
      out.push_back({line, weight / (grid_.voxel_mm[0] * across_)});
  }

  /// A direct bin is a slab, which weights each plane by their overlap.
  void add_slab(const Ray& ray, double thickness, std::vector<WeightedRay>& out) const {
    const double dz = grid_.voxel_mm[2];
    const double low = (ray.m - thickness / 2 - grid_.low_edge(2)) / dz;
    const double high = low + thickness / dz;
    const auto end =
        std::min(grid_.shape[2], static_cast<Index>(std::ceil(high - voxel_tolerance)));
    for (auto plane = static_cast<Index>(std::max(0.0, low + voxel_tolerance)); plane < end;
         ++plane) {
      const auto z = static_cast<double>(plane);
      add(ray, grid_.centre(2, z) - ray.m,
          (std::min(high, z + 1) - std::max(low, z)) / (high - low), out);
    }
  }

  void add_copies(const Ray& ray, int copies, std::vector<WeightedRay>& out) const {
    for (int i = 0; i < copies; ++i)
      add(ray, spread(i, copies) * copies * grid_.voxel_mm[2], 1.0 / copies, out);
  }

  const SinogramLines& sinogram_;
  int across_;
  double radius_mm_ = stir_radius(grid_);
};

}  // namespace

double stir_radius(const Grid& grid) {
  const Shape half{(grid.shape[0] - 1) / 2, (grid.shape[1] - 1) / 2};
  return std::min(static_cast<double>(half[0]) * grid.voxel_mm[0],
                  static_cast<double>(half[1]) * grid.voxel_mm[1]);
}

std::unique_ptr<RowSource> stir_model(const SinogramLines& lines, const Grid& grid,
                                      int tangential_rays) {
  return std::make_unique<StirModel>(lines, grid, tangential_rays);
}

}  // namespace recko::pet
