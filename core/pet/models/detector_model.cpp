// With activity f, and points p and q inside the two crystals, the pair's rate is
//   1 / 2 pi  Int dp Int dq  mu^2 exp(-mu L) / |p - q|^2  Int f dl
// where the last integral and L, the way through crystal, are along the line from p to q.

#include <numbers>
#include <utility>

#include "core/pet/models/sampled_model.hpp"

namespace recko::pet {
namespace {

/// Finds the crystals near a line, through a coarse grid.
class Neighbours {
 public:
  Neighbours(const std::vector<CrystalBox>& boxes, double spread) : spread_(spread) {
    double reach = 0;
    for (const CrystalBox& box : boxes) reach = std::max(reach, norm(box.centre) + 3 * spread);
    const double size = std::max(spread, reach / 50);
    const Index count = 2 * static_cast<Index>(reach / size + 1);
    grid_ = Grid::centred({count, count, count}, {size, size, size});
    cells_.resize(grid_.voxels());
    for (std::int32_t i = 0; i < std::ssize(boxes); ++i) {
      const auto cell = [&](int axis, double side) {
        return static_cast<Index>(
            (boxes[i].centre[axis] + 2 * side * spread - grid_.low_edge(axis)) / size);
      };
      for (Index z = cell(2, -1); z <= cell(2, 1); ++z) {
        for (Index y = cell(1, -1); y <= cell(1, 1); ++y) {
          for (Index x = cell(0, -1); x <= cell(0, 1); ++x)
            cells_[grid_.voxel(x, y, z)].push_back(i);
        }
      }
    }
  }

  /// Every box that a ray between the two crystals can meet, once.
  void find(const std::vector<CrystalBox>& boxes, const Path& path,
            std::vector<std::int32_t>& found) const {
    thread_local std::vector<std::uint64_t> last_seen;
    thread_local std::uint64_t search = 0;
    last_seen.resize(std::max(last_seen.size(), boxes.size()));
    ++search;
    found.clear();
    walk(grid_, path, [&](const Shape& at, double, double) {
      for (const std::int32_t i : cells_[grid_.voxel(at[0], at[1], at[2])]) {
        if (std::exchange(last_seen[i], search) != search && boxes[i].chord(path, spread_) > 0)
          found.push_back(i);
      }
    });
  }

 private:
  double spread_;
  Grid grid_;
  std::vector<std::vector<std::int32_t>> cells_;
};

/// Whether a box reaches the slab that two others span along `direction`, which is across the line
/// between them.
bool overlaps(const CrystalBox& box, const CrystalBox& a, const CrystalBox& b,
              const Point& direction) {
  return std::abs(dot(difference(box.centre, a.centre), direction)) <=
         box.reach(direction) + std::max(a.reach(direction), b.reach(direction));
}

class DetectorModel final : public SampledModel {
 public:
  DetectorModel(const PairLines& lines, const Grid& grid, double fov_radius_mm, int rays)
      : SampledModel(lines, grid, fov_radius_mm, rays, spread_of(lines.table())),
        neighbours_(boxes_, spread_of(lines.table())) {}

 private:
  void sample(Index row, Index count, std::vector<WeightedRay>& out) const override {
    const auto [first, second] = pairs_.pair(row);
    const CrystalBox& a = boxes_[first];
    const CrystalBox& b = boxes_[second];
    const Path middle({a.centre, b.centre});
    const Point side = unit(cross(middle.direction, a.axes[1]));
    thread_local std::vector<std::int32_t> near;
    neighbours_.find(boxes_, middle, near);
    std::erase_if(near, [&](Index i) {
      return !overlaps(boxes_[i], a, b, side) ||
             !overlaps(boxes_[i], a, b, cross(middle.direction, side));
    });

    const double mu = pairs_.table().attenuation_per_mm;
    const double scale =
        mu * mu * a.volume() * b.volume() / (2 * std::numbers::pi * static_cast<double>(count));
    PointShares sequence(row);
    for (Index i = 0; i < count; ++i) {
      const auto& shares = sequence.next();
      const Line line{a.point(shares.data()), b.point(&shares[3])};
      const Path path(line);
      double material = 0;
      for (const std::int32_t other : near) material += boxes_[other].chord(path);
      if (path.end > 0)
        out.push_back({line, scale * std::exp(-mu * material) / (path.end * path.end)});
    }
  }

  Neighbours neighbours_;
};

}  // namespace

std::unique_ptr<RowSource> detector_model(const PairLines& lines, const Grid& grid,
                                          double fov_radius_mm, int rays) {
  return std::make_unique<DetectorModel>(lines, grid, fov_radius_mm, rays);
}

}  // namespace recko::pet
