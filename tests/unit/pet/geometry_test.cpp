#include <gtest/gtest.h>

#include <numbers>
#include <numeric>

#include "core/pet/data/subsets.hpp"
#include "core/pet/image/phantom.hpp"
#include "core/pet/models/models.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "core/pet/scanner/symmetry.hpp"
#include "tests/unit/support.hpp"

namespace recko::pet {
namespace {

class OneLine final : public Lines {
 public:
  explicit OneLine(const Line& line) : line_(line) {}
  Index rows() const override { return 1; }
  std::optional<Line> line(Index /*row*/) const override { return line_; }
  bool has_mirror(unsigned axes) const override { return axes == 0; }
  Index mirror_row(Index row, unsigned /*axes*/) const override { return row; }
  double bore_radius_mm() const override { return 1e3; }
  double line_spacing_mm() const override { return 1; }
  double axial_spacing_mm(Index /*row*/) const override { return 1; }

 private:
  Line line_;
};

std::vector<double> dense_row(const RowSource& source) {
  return TestMatrix(source).transposed_times({1});
}
std::vector<double> chords(const Line& line, const Grid& grid) {
  return dense_row(*ray_model(OneLine(line), grid, 1e3));
}
double sum(const auto& values) { return std::accumulate(values.begin(), values.end(), 0.0); }

/// The chord through one voxel, by clipping the line to its six faces.
double analytic_chord(const Line& line, const Grid& grid, Index voxel) {
  const Shape at{voxel % grid.shape[0], voxel / grid.shape[0] % grid.shape[1],
                 voxel / grid.shape[0] / grid.shape[1]};
  double in = 0;
  double out = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const auto crossing = [&](double side) {
      return (grid.centre(axis, static_cast<double>(at[axis]) + side) - line.from[axis]) /
             (line.to[axis] - line.from[axis]);
    };
    in = std::max(in, std::min(crossing(-0.5), crossing(0.5)));
    out = std::min(out, std::max(crossing(-0.5), crossing(0.5)));
  }
  return std::max(0.0, out - in) * std::hypot(line.to[0] - line.from[0], line.to[1] - line.from[1],
                                              line.to[2] - line.from[2]);
}

TEST(Geometry, RayChordsAreAnalytic) {
  const Grid grid{{7, 6, 5}, {1.1, 2, 0.7}, {-3, -4.2, -1}};
  Random random(3, 0);
  const auto point = [&] {
    return Point{16 * random.uniform() - 8, 16 * random.uniform() - 8, 6 * random.uniform() - 3};
  };
  for (int trial = 0; trial < 200; ++trial) {
    const Line line{point(), point()};
    const auto row = chords(line, grid);
    for (Index j = 0; j < grid.voxels(); ++j)
      ASSERT_NEAR(row[j], analytic_chord(line, grid, j), 3e-7);
  }
}

TEST(Geometry, AwkwardRaysKeepTheirLength) {
  const Grid grid = Grid::centred({4, 4, 4}, {1, 1, 1});
  const auto diagonal = chords({{-9, -9, -9}, {9, 9, 9}}, grid);
  EXPECT_EQ(std::ranges::count(diagonal, 0), 60);
  EXPECT_NEAR(diagonal[grid.voxel(2, 2, 2)], std::numbers::sqrt3, 1e-6);
  const auto along_edge = chords({{-9, 0, 0}, {9, 0, 0}}, grid);
  EXPECT_EQ(std::ranges::count(along_edge, 0.25), 16);
  EXPECT_DOUBLE_EQ(sum(chords({{-9, 2, 0.5}, {9, 2, 0.5}}, grid)),
                   2);  // Along the outside, half counts.
  EXPECT_DOUBLE_EQ(sum(chords({{0.5, 0.5, -9}, {0.5, 0.5, 0.25}}, grid)), 2.25);
  EXPECT_EQ(sum(chords({{-9, 3, 0}, {9, 3, 0}}, grid)), 0);
}

TEST(Geometry, TheTubeIsANormalisedGaussian) {
  const Grid grid = Grid::centred({60, 60, 50}, {0.2, 0.2, 0.15});
  const Point d{40, 12, 4};
  const double length = std::hypot(d[0], d[1], d[2]);
  const auto row =
      dense_row(*tube_model(OneLine({{-20, -6, -2}, {20, 6, 2}}), grid, 1e3, {2, 1.7}));
  EXPECT_NEAR(sum(row), 12 * length / d[0], 0.02);  // The chord through the box, as sampled.
  const double sigma = 2 / std::sqrt(8 * std::numbers::ln2);
  const double height =
      0.2 * 0.2 * 0.15 /
      (2 * std::numbers::pi * sigma * sigma * (1 - std::exp(-1.7 * 1.7 / (2 * sigma * sigma))));
  for (Index j = 0; j < grid.voxels(); ++j) {
    const Shape at{j % 60, j / 60 % 60, j / 3600};
    Point p;
    for (int axis = 0; axis < 3; ++axis) p[axis] = grid.centre(axis, static_cast<double>(at[axis]));
    const double r2 = p[0] * p[0] + p[1] * p[1] + p[2] * p[2] -
                      std::pow((p[0] * d[0] + p[1] * d[1] + p[2] * d[2]) / length, 2);
    ASSERT_NEAR(row[j], r2 < 1.7 * 1.7 ? height * std::exp(-r2 / (2 * sigma * sigma)) : 0,
                1e-6 * height)
        << j;
  }
}

TEST(Geometry, Madpet2HasItsPublishedSize) {
  const PairLines lines(madpet2());
  EXPECT_EQ(lines.rows(), 1327104);
  const Line line = lines.line(9 * 4 + 3).value_or(Line{});  // Crystal 0, and the one opposite.
  EXPECT_LT(distance(line.from, Point{-3.6, -38.5, -8.05}), 1e-12);
  EXPECT_LT(distance(line.to, Point{-3.6, 38.5, -8.05}), 1e-12);
  EXPECT_EQ(describe_mirrors(shared_mirrors(lines, madpet2_grid())), "x, y, z");
}

Scanner small_scanner(Index modules, std::vector<double> gaps) {
  return {{{12, 4, 2, 2, 0}}, modules, std::move(gaps), {0.5, 0.5}, 1};
}

Sinogram small_sinogram(Index positions, double offset) {
  return {{{0, 0, 3}, {-1, -1, 2}, {1, 1, 2}}, 8, positions, true, 3, 16, 15, 2, offset, false, 0};
}

TEST(Geometry, OnlyRealMirrorsAreFound) {
  Grid grid = Grid::centred({8, 7, 6}, {1, 1, 1});
  EXPECT_EQ(describe_mirrors(shared_mirrors(PairLines(small_scanner(7, {0.2})), grid)), "x, z");
  EXPECT_EQ(describe_mirrors(shared_mirrors(PairLines(small_scanner(8, {0.2, 0.4})), grid)),
            "xy, z");
  EXPECT_EQ(describe_mirrors(shared_mirrors(SinogramLines(small_sinogram(7, 0.1)), grid)), "xy, z");
  grid.origin_mm[1] += 0.5;
  EXPECT_EQ(describe_mirrors(shared_mirrors(PairLines(small_scanner(8, {0.2})), grid)), "x, z");
}

void expect_mirrored_rows(const RowSource& source, const Lines& lines, const Grid& grid) {
  const TestMatrix matrix(source);
  const auto x = random_vector<double>(grid.voxels(), 1);
  const auto direct = matrix.times(x);
  ASSERT_EQ(shared_mirrors(lines, grid).size(), 8);
  for (unsigned axes = 1; axes < 8; ++axes) {
    std::vector<double> flipped(x.size());
    for (Index j = 0; j < grid.voxels(); ++j) flipped[j] = x[mirror_voxel(grid.shape, j, axes)];
    const auto mirrored = matrix.times(flipped);
    Index compared = 0;
    for (Index row = 0; row < lines.rows(); ++row) {
      ASSERT_TRUE(direct[row] == 0 || source.expected_entries(row) > 0) << row;
      const Index image = lines.line(row) ? lines.mirror_row(row, axes) : -1;
      if (image < 0) continue;
      ASSERT_NEAR(direct[image], mirrored[row], 2e-6 * mirrored[row]) << row << " " << axes;
      compared += mirrored[row] > 0 ? 1 : 0;
    }
    EXPECT_GT(2 * compared, std::ranges::count_if(direct, [](double sum) { return sum > 0; }));
  }
}

TEST(Geometry, EveryModelHasTheMirrorsOfItsLines) {
  const PairLines scanner(small_scanner(8, {0}));
  for (const Grid& grid :
       {Grid::centred({12, 10, 6}, {1, 2, 1}), Grid::centred({11, 11, 5}, {2, 2, 1})}) {
    expect_mirrored_rows(*ray_model(scanner, grid, 9), scanner, grid);
    expect_mirrored_rows(*ray_model(scanner, grid, 9, {2, 3}), scanner, grid);
    expect_mirrored_rows(*detector_model(scanner, grid, 9, 5), scanner, grid);
    expect_mirrored_rows(*tube_model(scanner, grid, 9, {2, 2}), scanner, grid);
    for (const SinogramLines& sinogram :
         {SinogramLines(small_sinogram(7, 0)),
          SinogramLines(small_sinogram(6, std::numbers::pi / 16))}) {
      expect_mirrored_rows(*stir_model(sinogram, grid), sinogram, grid);
      expect_mirrored_rows(*stir_model(sinogram, grid, 3), sinogram, grid);
      expect_mirrored_rows(*ray_model(sinogram, grid, 9), sinogram, grid);
    }
  }
}

TEST(Geometry, SubsetsFollowTheirRules) {
  const Grid grid = Grid::centred({9, 9, 5}, {2, 2, 1});
  const SinogramLines lines(small_sinogram(7, 0));
  const auto matrix = stir_model(lines, grid);
  const Mirrors all = scanner_mirrors(lines);
  const Subsets views = assign_subsets(*matrix, &lines, 3, SubsetRule::automatic);
  for (Index row = 0; row < lines.rows(); ++row)
    ASSERT_EQ(views.of_row[row], lines.bin(row).view % 3);
  EXPECT_EQ(describe_mirrors(mirrors_within_subsets(lines, all, views.of_row)), "xy, z");
  EXPECT_EQ(mirrors_within_subsets(lines, all,
                                   assign_subsets(*matrix, &lines, 3, SubsetRule::mirrored).of_row),
            all);
  EXPECT_EQ(assign_subsets(*matrix, &lines, 50, SubsetRule::views).count, 8);

  std::vector<TestMatrix::Row> every_other(202);
  for (std::size_t row = 0; row < every_other.size(); row += 2) every_other[row] = {{0, 1}};
  const Subsets dealt =
      assign_subsets(TestMatrix(every_other, 1), nullptr, 4, SubsetRule::automatic);
  for (int subset = 0; subset < 4; ++subset)
    EXPECT_NEAR(std::ranges::count(dealt.of_row, subset), 25.5, 0.5);
}

TEST(Geometry, PhantomsHaveTheirVolumes) {
  const Grid grid = Grid::centred({30, 30, 20}, {1, 1, 1.5});
  // Sampled 8 times across a voxel, a circle's area is good to a few parts in a thousand.
  EXPECT_NEAR(1.5 * sum(draw_phantom({Phantom::Kind::sphere, {2, -3, 1}, 7, 0, {}}, grid)),
              4 * std::numbers::pi * 343 / 3, 3);
  EXPECT_NEAR(1.5 * sum(draw_phantom({Phantom::Kind::cylinder, {2, -3, 1}, 7, 10, {}}, grid)),
              std::numbers::pi * 490, 3);
  EXPECT_FLOAT_EQ(std::ranges::max(
                      draw_phantom({Phantom::Kind::derenzo, {}, 14, 10, {3, 2, 2, 1, 1, 1}}, grid)),
                  1);
}

}  // namespace
}  // namespace recko::pet
