#include "core/base/vectors.hpp"
#include "core/pet/models/models.hpp"
#include "core/pet/models/ray_tracing.hpp"

namespace recko::pet {
namespace {

class RayModel final : public BundleModel {
 public:
  RayModel(const Lines& lines, const Grid& grid, double fov_radius_mm, RayCounts counts)
      : BundleModel(lines, grid, fov_radius_mm, counts.across * counts.along,
                    -spread(0, counts.across) * lines.line_spacing_mm() -
                        spread(0, counts.along) * 2 * lines.axial_spacing_mm(0)),
        counts_(counts) {}

  void rays(Index row, std::vector<WeightedRay>& out) const override {
    const auto line = lines_.line(row);
    if (!line) return;
    if (counts_.across * counts_.along == 1) return out.push_back({*line});
    const Point side = unit(cross(difference(line->to, line->from), {0, 0, 1}));
    const double height = lines_.axial_spacing_mm(row);
    for (int i = 0; i < counts_.across; ++i) {
      for (int k = 0; k < counts_.along; ++k) {
        const Point shift = moved({0, 0, spread(k, counts_.along) * height},
                                  spread(i, counts_.across) * lines_.line_spacing_mm(), side);
        out.push_back(
            {{moved(line->from, 1, shift), moved(line->to, 1, shift)}, 1 / rays_in_row()});
      }
    }
  }

 private:
  RayCounts counts_;
};

}  // namespace

std::unique_ptr<RowSource> ray_model(const Lines& lines, const Grid& grid, double fov_radius_mm,
                                     RayCounts counts) {
  return std::make_unique<RayModel>(lines, grid, fov_radius_mm, counts);
}

}  // namespace recko::pet
