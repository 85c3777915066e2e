#include <numbers>

#include "core/pet/models/models.hpp"
#include "core/pet/models/ray_tracing.hpp"
#include "core/sparse/rows/octet.hpp"

namespace recko::pet {
namespace {

/// Replaces each x, in [0, 120], by height * 2^-x, to 2e-7. Unlike std::exp2, this vectorises.
void to_powers_of_a_half(std::span<float> values, float height) {
  for (float& x : values) {
    const auto whole =
        static_cast<std::int32_t>(x + 0.5F);  // NOLINT(*-incorrect-roundings): x >= 0
    const float u = (static_cast<float>(whole) - x) * std::numbers::ln2_v<float>;
    const float series =
        1 + u * (1 + u * (1.0F / 2 +
                          u * (1.0F / 6 + u * (1.0F / 24 + u * (1.0F / 120 + u * (1.0F / 720))))));
    // The series is Taylor's for e^u, and 2^-whole is put into a float's exponent, of bias 127.
    x = height * series * std::bit_cast<float>((127 - whole) << 23);
  }
}

class TubeModel final : public Model {
 public:
  TubeModel(const Lines& lines, const Grid& grid, double fov_radius_mm, const Tube& tube)
      : Model(lines, grid, fov_radius_mm),
        radius_(tube.radius_mm),
        halvings_(4 / (tube.fwhm_mm * tube.fwhm_mm)) {
    const double volume = grid.voxel_mm[0] * grid.voxel_mm[1] * grid.voxel_mm[2];
    const double integral = std::numbers::pi / (halvings_ * std::numbers::ln2) *
                            (1 - std::exp2(-halvings_ * radius_ * radius_));
    height_ = static_cast<float>(volume / integral);
    entries_per_mm_ = std::numbers::pi * radius_ * radius_ / volume;
  }

  Index expected_entries(Index row) const override {
    const auto line = lines_.line(row);
    if (!line) return 0;
    if (Path(*line).clip(grid_, radius_).clip(fov_radius_mm_ + hair * radius_).length() == 0)
      return 0;
    const double length = Path(*line).clip(grid_).clip(fov_radius_mm_).length();
    return static_cast<Index>(1 + (length + radius_) * entries_per_mm_);
  }

 private:
  /// The voxel indices along an axis whose centres are within `half` of `middle`.
  std::pair<Index, Index> indices_near(int axis, double middle, double half) const {
    const double index = (middle - grid_.origin_mm[axis]) * per_mm_[axis];
    const double last = static_cast<double>(grid_.shape[axis] - 1);
    return {
        static_cast<Index>(std::clamp(std::ceil(index - half * per_mm_[axis]), 0.0, last + 1)),
        static_cast<Index>(std::clamp(std::floor(index + half * per_mm_[axis]), -1.0, last)) + 1};
  }

  /// A voxel's squared distance from the line is p^2 + q^2: p across the line as seen from above,
  /// and q within the line's vertical plane. So the tube cuts each column of voxels in one run.
  void write_row(Index row, RowBuffer& out) const override {
    const auto line = lines_.line(row);
    if (!line) return;
    const Path path(*line);
    const double level = std::hypot(path.direction[0], path.direction[1]);
    if (level == 0) return;
    const std::array along{path.direction[0] / level, path.direction[1] / level};
    const double rise = path.direction[2] / level;
    const int major = std::abs(along[0]) > std::abs(along[1]) ? 0 : 1;
    const int minor = 1 - major;
    const double width = hair * radius_ / std::abs(along[major]);
    const double lean = along[minor] / along[major];
    const double per_level = 1 / level;
    const double reach = path.end * level;
    const auto plane = static_cast<std::uint32_t>(grid_.shape[0] * grid_.shape[1]);
    const auto step = static_cast<float>(grid_.voxel_mm[2] * level);
    const auto halvings = static_cast<float>(halvings_);

    Shape at{};
    for (at[major] = 0; at[major] < grid_.shape[major]; ++at[major]) {
      const double ahead = grid_.centre(major, static_cast<double>(at[major])) - path.from[major];
      const auto [first, end] = indices_near(minor, path.from[minor] + ahead * lean, width);
      out.reserve(std::max<Index>(0, end - first) * grid_.shape[2] + 8);
      for (at[minor] = first; at[minor] < end; ++at[minor]) {
        const double aside = grid_.centre(minor, static_cast<double>(at[minor])) - path.from[minor];
        const double p = aside * along[major] - ahead * along[minor];
        const double u = ahead * along[major] + aside * along[minor];
        const double room = hair * radius_ * radius_ - p * p;
        if (room < 0 || !in_view(ahead + path.from[major], aside + path.from[minor])) continue;
        if (std::abs(u - reach / 2) > hair * reach / 2) continue;
        const double z = path.from[2] + u * rise;
        const auto [low, high] = indices_near(2, z, std::sqrt(room) * per_level);
        for (Index k = low; k < high; k += 8) {
          const auto q0 = static_cast<float>((grid_.centre(2, static_cast<double>(k)) - z) * level);
          const Octet q = q0 + step * Octet{0, 1, 2, 3, 4, 5, 6, 7};
          store(out.values(), (static_cast<float>(p * p) + q * q) * halvings);
          using Columns = std::uint32_t __attribute__((vector_size(32)));
          const Columns columns = static_cast<std::uint32_t>(grid_.voxel(at[0], at[1], k)) +
                                  plane * Columns{0, 1, 2, 3, 4, 5, 6, 7};
          std::memcpy(out.columns(), &columns, sizeof(columns));
          out.advance(std::min<Index>(8, high - k));
        }
      }
    }
    to_powers_of_a_half(out.open_values(), height_);
  }

  double radius_;
  double halvings_;  // Of the Gaussian, for each mm^2 of squared distance.
  float height_;
  double entries_per_mm_;
  Point per_mm_{1 / grid_.voxel_mm[0], 1 / grid_.voxel_mm[1], 1 / grid_.voxel_mm[2]};
};

}  // namespace

std::unique_ptr<RowSource> tube_model(const Lines& lines, const Grid& grid, double fov_radius_mm,
                                      const Tube& tube) {
  return std::make_unique<TubeModel>(lines, grid, fov_radius_mm, tube);
}

}  // namespace recko::pet
