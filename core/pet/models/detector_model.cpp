// With activity f, and points p and q inside the two crystals, the pair's rate is
//   1 / 2 pi  Int dp Int dq  mu^2 exp(-mu L) / |p - q|^2  Int f dl
// where the last integral and L, the way through crystal, are along the line from p to q.

#include <numbers>
#include <utility>

#include "core/base/vectors.hpp"
#include "core/device/random.hpp"
#include "core/pet/models/models.hpp"
#include "core/pet/models/ray_tracing.hpp"
#include "core/pet/scanner/symmetry.hpp"

namespace recko::pet {
namespace {

struct Box {
  Point centre;
  std::array<Point, 3> axes;  ///< Across, up and deep.
  Point half;

  explicit Box(const Crystal& crystal)
      : centre(crystal.centre),
        axes{},
        half{crystal.width_mm / 2, crystal.height_mm / 2, crystal.depth_mm / 2} {
    const Point across = cross({0, 0, 1}, crystal.axis);
    axes[0] = norm(across) > 1e-6 ? unit(across) : Point{1, 0, 0};
    axes[1] = cross(crystal.axis, axes[0]);
    axes[2] = crystal.axis;
  }

  double volume() const { return 8 * half[0] * half[1] * half[2]; }

  /// From three numbers in [0, 1).
  Point point(const double* shares) const {
    Point result = centre;
    for (int k = 0; k < 3; ++k) result = moved(result, (2 * shares[k] - 1) * half[k], axes[k]);
    return result;
  }

  /// The length of a path inside the box, once that has grown by `margin`.
  double chord(const Path& path, double margin = 0) const {
    const Point start = difference(path.from, centre);
    double begin = path.begin;
    double end = path.end;
    for (int k = 0; k < 3; ++k) {
      const double at = dot(start, axes[k]);
      const double rate = 1 / (dot(path.direction, axes[k]) + 1e-30);
      const double reach = (half[k] + margin) * std::abs(rate);
      begin = std::max(begin, -at * rate - reach);
      end = std::min(end, -at * rate + reach);
    }
    return std::max(0.0, end - begin);
  }
};

/// How far a point of a crystal can be from where its lines end.
double spread_of(const CrystalTable& table) {
  double spread = 0;
  for (const Crystal& c : table.crystals)
    spread = std::max(
        spread, norm({c.width_mm / 2, c.height_mm / 2, c.depth_mm / 2 + std::abs(c.shift_mm)}));
  return spread;
}

/// Finds the crystals near a line, through a coarse grid.
class Neighbours {
 public:
  Neighbours(const std::vector<Box>& boxes, double spread) : spread_(spread) {
    double reach = 0;
    for (const Box& box : boxes) reach = std::max(reach, norm(box.centre) + 3 * spread);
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
  void find(const std::vector<Box>& boxes, const Path& path,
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
bool overlaps(const Box& box, const Box& a, const Box& b, const Point& direction) {
  const auto reach = [&](const Box& any) {
    double sum = 0;
    for (int k = 0; k < 3; ++k) sum += any.half[k] * std::abs(dot(any.axes[k], direction));
    return sum;
  };
  return std::abs(dot(difference(box.centre, a.centre), direction)) <=
         reach(box) + std::max(reach(a), reach(b));
}

class DetectorModel final : public BundleModel {
 public:
  DetectorModel(const PairLines& lines, const Grid& grid, double fov_radius_mm, int rays)
      : BundleModel(lines, grid, fov_radius_mm, rays, spread_of(lines.table())),
        pairs_(lines),
        mirrors_(scanner_mirrors(lines)),
        boxes_(lines.table().crystals.begin(), lines.table().crystals.end()),
        neighbours_(boxes_, spread_of(lines.table())),
        count_(rays) {}

  /// A row takes the mirrored rays of the lowest of its images, so the matrix is as symmetric as
  /// the scanner. A row that is its own image shares its rays among the mirrors that make it so.
  void rays(Index row, std::vector<WeightedRay>& out) const override {
    if (!pairs_.line(row)) return;
    Index lowest = row;
    for (const unsigned axes : mirrors_) lowest = std::min(lowest, pairs_.mirror_row(row, axes));
    const auto gives_row = [&](unsigned axes) { return pairs_.mirror_row(lowest, axes) == row; };
    const Index copies = std::ranges::count_if(mirrors_, gives_row);
    sample(lowest, divide_up(count_, copies), [&](const Line& line, double weight) {
      for (const unsigned axes : mirrors_) {
        if (gives_row(axes))
          out.push_back({{mirrored(line.from, axes), mirrored(line.to, axes)},
                         weight / static_cast<double>(copies)});
      }
    });
  }

 private:
  /// The six coordinates of the two points come from a randomly shifted Kronecker sequence.
  template <class Visit>
  void sample(Index row, Index count, const Visit& visit) const {
    const auto [first, second] = pairs_.pair(row);
    const Box& a = boxes_[first];
    const Box& b = boxes_[second];
    const Path middle({a.centre, b.centre});
    const Point side = unit(cross(middle.direction, a.axes[1]));
    thread_local std::vector<std::int32_t> near;
    neighbours_.find(boxes_, middle, near);
    std::erase_if(near, [&](Index i) {
      return !overlaps(boxes_[i], a, b, side) ||
             !overlaps(boxes_[i], a, b, cross(middle.direction, side));
    });

    // Fractional parts of sqrt 2, sqrt 3, (1 + sqrt 5) / 2, sqrt 7, sqrt 11 and (1 + sqrt 13) / 2.
    // No rational relation joins them, so the points fill the six-dimensional cube.
    constexpr std::array steps{0.414213562373, 0.732050807569, 0.618033988750,
                               0.645751311065, 0.316624790355, 0.302775637732};
    const double mu = pairs_.table().attenuation_per_mm;
    const double scale =
        mu * mu * a.volume() * b.volume() / (2 * std::numbers::pi * static_cast<double>(count));
    Random random(5, row);
    std::array<double, 6> shares{};
    for (double& share : shares) share = random.uniform();
    for (Index i = 0; i < count; ++i) {
      for (int k = 0; k < 6; ++k) shares[k] += steps[k] - std::floor(shares[k] + steps[k]);
      const Line line{a.point(shares.data()), b.point(&shares[3])};
      const Path path(line);
      double material = 0;
      for (const std::int32_t other : near) material += boxes_[other].chord(path);
      if (path.end > 0) visit(line, scale * std::exp(-mu * material) / (path.end * path.end));
    }
  }

  const PairLines& pairs_;
  Mirrors mirrors_;
  std::vector<Box> boxes_;
  Neighbours neighbours_;
  Index count_;
};

}  // namespace

std::unique_ptr<RowSource> detector_model(const PairLines& lines, const Grid& grid,
                                          double fov_radius_mm, int rays) {
  return std::make_unique<DetectorModel>(lines, grid, fov_radius_mm, rays);
}

}  // namespace recko::pet
