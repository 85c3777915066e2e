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

class TubeModel final : public Model, public RayMatrix {
 public:
  TubeModel(const Lines& lines, const Grid& grid, double fov_radius_mm, const Tube& tube)
      : Model(lines, grid, fov_radius_mm),
        tube_(grid, fov_radius_mm, tube),
        entries_per_mm_(std::numbers::pi * tube.radius_mm * tube.radius_mm /
                        (grid.voxel_mm[0] * grid.voxel_mm[1] * grid.voxel_mm[2])) {}

  Index expected_entries(Index row) const override {
    const auto line = lines_.line(row);
    if (!line) return 0;
    const double radius = tube_.radius_mm;
    if (Path(*line).clip(grid_, radius).clip(fov_radius_mm_ + hair * radius).length() == 0)
      return 0;
    const double length = Path(*line).clip(grid_).clip(fov_radius_mm_).length();
    return static_cast<Index>(1 + (length + radius) * entries_per_mm_);
  }

  void rays(Index row, std::vector<WeightedRay>& out) const override {
    if (const auto line = lines_.line(row)) out.push_back({*line});
  }
  double rays_in_row() const override { return 1; }
  double fov_radius_mm() const override { return fov_radius_mm_; }
  const TubeTracer* tube() const override { return &tube_; }

 private:
  void write_row(Index row, RowBuffer& out) const override {
    const auto line = lines_.line(row);
    if (!line) return;
    const auto plane = static_cast<std::uint32_t>(grid_.shape[0] * grid_.shape[1]);
    const float halvings = tube_.halvings;
    tube_.for_each_run(*line, [&](const TubeTracer::Run& run) {
      const auto [x, y, low] = run.first;
      out.reserve(run.end - low + 8);
      for (Index k = low; k < run.end; k += 8) {
        const Octet q =
            run.q + run.q_step * (static_cast<float>(k - low) + Octet{0, 1, 2, 3, 4, 5, 6, 7});
        store(out.values(), (run.p_squared + q * q) * halvings);
        using Numbers = std::uint32_t __attribute__((vector_size(32)));
        const Numbers columns = static_cast<std::uint32_t>(grid_.voxel(x, y, k)) +
                                plane * Numbers{0, 1, 2, 3, 4, 5, 6, 7};
        std::memcpy(out.columns(), &columns, sizeof(columns));
        out.advance(std::min<Index>(8, run.end - k));
      }
    });
    to_powers_of_a_half(out.open_values(), tube_.height);
  }

  TubeTracer tube_;
  double entries_per_mm_;
};

}  // namespace

std::unique_ptr<RowSource> tube_model(const Lines& lines, const Grid& grid, double fov_radius_mm,
                                      const Tube& tube) {
  return std::make_unique<TubeModel>(lines, grid, fov_radius_mm, tube);
}

}  // namespace recko::pet
