#include "core/pet/tracing/matrix_free.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "core/pet/corrections/tables.hpp"
#include "core/pet/models/derived_rows.hpp"
#include "core/pet/models/models.hpp"
#include "core/pet/sensitivity/pair_sensitivity.hpp"
#include "tests/unit/pet/scanners.hpp"
#include "tests/unit/support.hpp"

namespace recko::pet {
namespace {

std::vector<Index> all_rows(const RowSource& matrix) {
  std::vector<Index> rows(matrix.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

/// Both products in every lane, on both tracers, against the stored rows in double precision.
void expect_stored_products(const RowSource& source, const Grid& grid, const Mirrors& mirrors = {0},
                            int frames = 1) {
  const TestMatrix matrix(source);
  const ColumnSpace space = matrix_free_space(grid.shape, mirrors, frames);
  const Index lanes = space.lanes();
  const int frame = frames - 1;
  const auto x = random_vector<float>(grid.voxels(), 1);
  std::vector<float> folded(space.size());
  space.fold(FoldKind::image, x, frame, folded);
  std::vector<float> weights = random_vector<float>(matrix.rows() * lanes, 2);
  std::vector<double> sums(weights.size());
  std::vector<double> back(x.size());
  for (int m = 0; m < space.mirrors(); ++m) {
    const Index lane = Index{frame} * space.mirrors() + m;
    std::vector<double> image(x.size());
    std::vector<double> own(matrix.rows());
    for (Index j = 0; j < grid.voxels(); ++j) image[j] = x[mirror_voxel(grid.shape, j, mirrors[m])];
    for (Index i = 0; i < matrix.rows(); ++i) own[i] = weights[i * lanes + lane];
    const auto forward = matrix.times(image);
    const auto backward = matrix.transposed_times(own);
    for (Index i = 0; i < matrix.rows(); ++i) sums[i * lanes + lane] = forward[i];
    for (Index j = 0; j < grid.voxels(); ++j)
      back[mirror_voxel(grid.shape, j, mirrors[m])] += backward[j];
  }
  for (const Place place : {Place::host, matrix_free_place(source, true)}) {
    const auto projector =
        make_matrix_free({source, nullptr, grid, false}, space, mirrors, 1, place);
    projector->set_rows(0, all_rows(source));
    const Memory memory = memory_of(place);
    const Array<float> rows(memory, "test::rows", std::ssize(weights));
    const Array<float> image(memory, "test::image", folded);
    projector->forward(0, image.span(), rows.span());
    EXPECT_LT(distance(rows.to_vector(), sums), 1e-5);
    projector->back(0, Array<float>(memory, "test::weights", weights).span(), image.span());
    std::vector<float> plain(x.size());
    space.unfold(FoldKind::sum, image.to_vector(), frame, plain);
    EXPECT_LT(distance(plain, back), 1e-5);
    std::vector<double> exact(space.size());
    projector->add_back(0, weights, exact);
    space.unfold(FoldKind::sum, std::vector<float>(exact.begin(), exact.end()), frame, plain);
    EXPECT_LT(distance(plain, back), 1e-5);
  }
}

TEST(MatrixFree, EveryModelEqualsItsStoredRows) {
  const PairLines pairs(two_layers());
  const SinogramLines sinogram(timed_sinogram(1));
  // Lines run along faces and through corners in the first, and end inside the last.
  for (const Grid& grid :
       {Grid::centred({12, 10, 6}, {1, 2, 1}), Grid::centred({11, 11, 5}, {2, 2, 1}),
        Grid{{21, 9, 40}, {1.9, 1.3, 0.1}, {-17, -3, -1}}}) {
    expect_stored_products(*ray_model(pairs, grid, 100), grid);
    expect_stored_products(*ray_model(sinogram, grid, 9), grid);
    expect_stored_products(*ray_model(sinogram, grid, 9, {3, 2}), grid);
    expect_stored_products(*tube_model(pairs, grid, 9, {2, 2}), grid);
    expect_stored_products(*stir_model(sinogram, grid, 2), grid);
  }
  const Grid grid = Grid::centred({11, 10, 4}, {2, 2, 2});
  expect_stored_products(*detector_model(pairs, grid, 10, 3), grid);
}

TEST(MatrixFree, MirrorsAndFramesShareTheLanes) {
  const SinogramLines lines(timed_sinogram(1));
  for (const Grid& grid :
       {Grid::centred({12, 10, 6}, {1, 2, 1}), Grid::centred({11, 9, 5}, {2, 2, 1})}) {
    for (const auto& matrix :
         {ray_model(lines, grid, 9), stir_model(lines, grid), tube_model(lines, grid, 9, {2, 2})}) {
      expect_stored_products(*matrix, grid, {0, 1, 2, 3, 4, 5, 6, 7});
      expect_stored_products(*matrix, grid, {0, 1, 4, 5}, 2);
      expect_stored_products(*matrix, grid, {0, 2});
      expect_stored_products(*matrix, grid, {0}, 4);
    }
  }
}

TEST(MatrixFree, WeightsOfAnySizeKeepTheirDigits) {
  const SinogramLines lines(timed_sinogram(1));
  const Grid grid = Grid::centred({12, 10, 6}, {1, 2, 1});
  const auto source = ray_model(lines, grid, 9);
  const ColumnSpace space = matrix_free_space(grid.shape, {0}, 1);
  const auto projector =
      make_matrix_free({*source, nullptr, grid, false}, space, {0}, 1, Place::device);
  projector->set_rows(0, all_rows(*source));
  std::vector<float> weights = random_vector<float>(source->rows(), 2);
  std::vector<double> plain(space.size());
  projector->add_back(0, weights, plain);
  Index row = 0;
  while (source->expected_entries(row) == 0) ++row;
  weights[row] = 1e25F;
  std::vector<double> sums(space.size());
  projector->add_back(0, weights, sums);
  for (std::size_t j = 0; j < sums.size(); ++j) {
    if (sums[j] > 1e10) plain[j] = sums[j] = 0;
  }
  EXPECT_GT(std::ranges::max(plain), 0);
  EXPECT_LT(distance(sums, plain), 1e-6);
}

TEST(MatrixFree, LongLinesDoNotDrift) {
  const SinogramLines lines(mmr_sinogram());
  const Grid grid = Grid::centred({3000, 17, 11}, {0.2, 31, 23});
  const auto base = ray_model(lines, grid, 1e3);
  expect_stored_products(
      DerivedRows(
          *base, lines, grid, 200, [](Index row) { return DerivedRows::Origin{row * 1700021, 0}; },
          std::nullopt),
      grid);
}

TEST(MatrixFree, TimeOfFlightBinsAddUpToThePlainProjection) {
  for (const Index bins : {8, 9}) {
    const SinogramLines lines(timed_sinogram(bins));
    const Grid grid = Grid::centred({12, 11, 5}, {1.5, 1.5, 1});
    const auto plain = ray_model(lines, grid, 9);
    const DerivedRows timed(
        *plain, lines, grid, lines.rows(),
        [&](Index row) { return DerivedRows::Origin{row, lines.tof_mm(row)}; },
        TofKernel(30 * mm_per_ps, 40 * mm_per_ps));
    expect_stored_products(timed, grid);
    const auto x = random_vector<double>(grid.voxels(), 3);
    const auto split = TestMatrix(timed).times(x);
    std::vector<double> whole = TestMatrix(*plain).times(x);
    whole.resize(lines.sinogram().lines());
    std::vector<double> added(whole.size());
    for (std::size_t row = 0; row < split.size(); ++row) added[row % added.size()] += split[row];
    EXPECT_LT(distance(added, whole), 1e-6);
    EXPECT_LT(std::ranges::max(split), 0.5 * std::ranges::max(whole));
    for (unsigned axes = 1; axes < 8; ++axes) {
      std::vector<double> flipped(x.size());
      for (Index j = 0; j < grid.voxels(); ++j) flipped[j] = x[mirror_voxel(grid.shape, j, axes)];
      std::vector<double> images(split.size());
      for (Index row = 0; row < lines.rows(); ++row)
        images[row] = split[lines.mirror_row(row, axes)];
      EXPECT_LT(distance(images, TestMatrix(timed).times(flipped)), 1e-6) << axes;
    }
  }
}

TEST(MatrixFree, TheUnbinnedKernelIsAGaussianDensity) {
  const TofKernel kernel(2.35482 * 10, 0);
  for (const float mm : {0.0F, -7.3F, 21.1F})
    EXPECT_NEAR(kernel.table()(mm), std::exp(-mm * mm / 200) / 25.06628, 3e-5) << mm;
  EXPECT_EQ(kernel.table()(36), 0);
  EXPECT_EQ(kernel.table()(-1e9), 0);
}

TEST(MatrixFree, TheSumOverPairsIsTheStoredSensitivity) {
  const PairLines lines(two_layers());
  const auto efficiency = random_vector<float>(lines.crystals(), 4);
  const Grid grid = Grid::centred({11, 10, 5}, {2, 2, 1.5});
  for (const Grid& map_grid :
       {Grid::centred({5, 6, 3}, {3, 3, 3}), Grid{{4, 5, 3}, {3, 3, 2}, {-2, -7, -1}}}) {
    MuMap map{map_grid, random_vector<float>(map_grid.voxels(), 5)};
    for (float& mu : map.values) mu /= 20;
    auto factors =
        TestMatrix(*ray_model(lines, map_grid, 100)).times({map.values.begin(), map.values.end()});
    for (double& factor : factors) factor = std::exp(-factor);
    EXPECT_LT(distance(attenuation_factors(world(), lines, map), factors), 1e-6);
    for (Index row = 0; row < lines.rows(); ++row)
      factors[row] *= efficiency[lines.pair(row)[0]] * efficiency[lines.pair(row)[1]];
    for (const auto& matrix : {ray_model(lines, grid, 10), detector_model(lines, grid, 10, 2)}) {
      const auto expected = TestMatrix(*matrix).transposed_times(factors);
      for (const bool mirrors : {false, true}) {
        const PairModel model{.projection = {*matrix, &lines, grid, mirrors},
                              .lines = lines,
                              .efficiencies = efficiency,
                              .map = &map};
        EXPECT_LT(distance(PairSensitivity(world(), model).finish(), expected), 1e-5);
      }
    }
  }
}

}  // namespace
}  // namespace recko::pet
