#pragma once

#include "core/device/random.hpp"
#include "core/pet/models/crystal_box.hpp"
#include "core/pet/models/models.hpp"
#include "core/pet/scanner/symmetry.hpp"

namespace recko::pet {

/// Three numbers in [0, 1) for a point in each of two crystals, from a randomly shifted Kronecker
/// sequence.
class PointShares {
 public:
  explicit PointShares(Index row) {
    Random random(5, row);
    for (double& share : shares_) share = random.uniform();
  }

  const std::array<double, 6>& next() {
    // Fractional parts of sqrt 2, sqrt 3, (1 + sqrt 5) / 2, sqrt 7, sqrt 11 and (1 + sqrt 13) / 2.
    // No rational relation joins them, so the points fill the six-dimensional cube.
    constexpr std::array steps{0.414213562373, 0.732050807569, 0.618033988750,
                               0.645751311065, 0.316624790355, 0.302775637732};
    for (int k = 0; k < 6; ++k) shares_[k] += steps[k] - std::floor(shares_[k] + steps[k]);
    return shares_;
  }

 private:
  std::array<double, 6> shares_{};
};

/// A model whose rays join points that are drawn within the two crystals of a pair.
class SampledModel : public BundleModel {
 public:
  SampledModel(const PairLines& lines, const Grid& grid, double fov_radius_mm, int rays,
               double spread_mm)
      : BundleModel(lines, grid, fov_radius_mm, rays, spread_mm),
        pairs_(lines),
        boxes_(lines.table().crystals.begin(), lines.table().crystals.end()),
        mirrors_(scanner_mirrors(lines)),
        count_(rays) {}

  /// A row takes the mirrored rays of the lowest of its images, so the matrix is as symmetric as
  /// the scanner. A row that is its own image shares its rays among the mirrors that make it so.
  void rays(Index row, std::vector<WeightedRay>& out) const override {
    if (!pairs_.line(row)) return;
    Index lowest = row;
    for (const unsigned axes : mirrors_) lowest = std::min(lowest, pairs_.mirror_row(row, axes));
    const auto gives_row = [&](unsigned axes) { return pairs_.mirror_row(lowest, axes) == row; };
    const Index copies = std::ranges::count_if(mirrors_, gives_row);
    thread_local std::vector<WeightedRay> drawn;
    drawn.clear();
    sample(lowest, divide_up(count_, copies), drawn);
    for (const unsigned axes : mirrors_) {
      if (!gives_row(axes)) continue;
      for (const WeightedRay& ray : drawn)
        out.push_back({{mirrored(ray.line.from, axes), mirrored(ray.line.to, axes)},
                       ray.weight / static_cast<double>(copies)});
    }
  }

 protected:
  virtual void sample(Index row, Index count, std::vector<WeightedRay>& out) const = 0;

  const PairLines& pairs_;
  std::vector<CrystalBox> boxes_;

 private:
  Mirrors mirrors_;
  Index count_;
};

}  // namespace recko::pet
