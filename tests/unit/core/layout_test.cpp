#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "core/sparse/layouts/layouts.hpp"
#include "core/sparse/rows/assembly.hpp"
#include "tests/unit/support.hpp"

namespace recko {
namespace {

/// Odd sizes, and more than 65,536 voxels.
constexpr Shape image_shape{67, 45, 23};
constexpr Index voxels = image_shape[0] * image_shape[1] * image_shape[2];

/// More than 65,536 rows that are not empty. Rows are empty, all zero, unsorted, with duplicates,
/// or as long as the image, and their sizes differ by 20 decades.
TestMatrix make_awkward_matrix() {
  std::vector<TestMatrix::Row> rows(80001);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    Random random(7, i);
    const double size = std::pow(10.0, -4 - 20 * random.uniform());
    const Index length = i % 7 == 0 ? 0 : i % 30000 == 1 ? voxels : i % 500 == 2 ? 1500 : 1 + i % 3;
    auto column = static_cast<Index>(random.below(voxels));
    for (Index k = 0; k < length; ++k) {
      const bool jumps = length < voxels && random.below(20) == 0;
      column = jumps ? static_cast<Index>(random.below(voxels)) : modulo(column - 1, voxels);
      rows[i].emplace_back(column, i % 1000 == 3 ? 0 : size * random.uniform());
      if (random.below(10) == 0) rows[i].emplace_back(column, size * random.uniform());
    }
  }
  return {std::move(rows), voxels};
}

struct Case {
  LayoutKind kind;
  int block;
  ValueWidth values;
  Mirrors mirrors;
  int frames;
};

std::vector<Case> all_cases() {
  std::vector<Case> cases{{LayoutKind::plain, 1, ValueWidth::exact, {0}, 1}};
  const std::vector<std::pair<Mirrors, int>> lanes{
      {{0}, 1}, {{0, 3}, 1}, {{0, 4}, 2}, {{0, 1, 2, 3, 4, 5, 6, 7}, 1}};
  for (const auto kind : {LayoutKind::fused, LayoutKind::tiled, LayoutKind::sliced,
                          LayoutKind::sliced_without_transpose}) {
    for (const int block : {1, 8}) {
      for (const auto values : {ValueWidth::exact, ValueWidth::short16}) {
        for (const auto& [mirrors, frames] : lanes) {
          if (kind != LayoutKind::tiled || block == 1)
            cases.push_back({kind, block, values, mirrors, frames});
        }
      }
    }
  }
  return cases;
}

class Unchanged final : public RowRule {
  void apply_to_rows(Index /*first*/, std::span<float> /*rows*/) const override {}
  void apply_to_all(std::span<float> /*rows*/) const override {}
};

/// The matrix is subset 1; subset 0 stays empty.
class Layouts : public testing::TestWithParam<Case> {
 protected:
  static const TestMatrix& matrix() {
    static const TestMatrix made = make_awkward_matrix();
    return made;
  }

  void SetUp() override {
    const Case& c = GetParam();
    const bool on_host = is_for_host(c.kind) || (c.kind == LayoutKind::plain && !gpu_in_use());
    if (!on_host && !has_device()) GTEST_SKIP() << "there is no GPU";
    const LayoutShape shape{
        {c.block, space_.lanes(), c.values}, space_.cells(), space_.mirrors(), 2};
    layout_ = make_layout(c.kind, shape, on_host ? Place::host : Place::device);
    RowList list;
    for (Index row = 0; row < matrix().rows(); ++row)
      list.add(row, matrix().expected_entries(row), true);
    PhaseTimes times;
    // Overstating the bytes forces several pieces.
    Assembler(matrix(), space_, shape.coding, 40, 0, [](Index, std::span<double>) {
    }).stream(list, 0, matrix().rows(), 1, *layout_, times);
    layout_->finish(times);
  }

  Array<float> placed(const std::vector<float>& values) const {
    return {memory_of(layout_->place()), "test", values};
  }
  Array<float> poisoned(Index size) const { return placed(std::vector<float>(size, NAN)); }
  const std::vector<HeldRow>& rows() const { return layout_->rows(1); }

  /// Single precision leaves about 1e-7 for each of a few roundings, and 16 bits leave 2^-11. The
  /// plain path's library adds up a whole row in one float, which leaves sqrt(n) 2^-24.
  static double tolerance() {
    if (GetParam().kind == LayoutKind::plain) return std::sqrt(voxels) * 0x1p-24;
    return GetParam().values == ValueWidth::exact ? 3e-6 : 0x1p-11;
  }

  static std::vector<double> mirrored(const std::vector<double>& image, int m) {
    std::vector<double> result(voxels);
    for (Index j = 0; j < voxels; ++j)
      result[j] = image[mirror_voxel(image_shape, j, GetParam().mirrors[m])];
    return result;
  }

  ColumnSpace space_{image_shape, GetParam().frames == 2 ? Shape{1, 1, 1} : Shape{4, 2, 1},
                     GetParam().mirrors, GetParam().frames};
  std::unique_ptr<Layout> layout_;

  /// Every row is checked alone, so that small ones cannot hide behind large ones.
  void expect_forward(const std::vector<float>& sums, int frame,
                      const std::vector<double>& image) const {
    for (int m = 0; m < space_.mirrors(); ++m) {
      std::vector<double> expected = matrix().times(mirrored(image, m));
      double worst = 0;
      for (Index i = 0; i < std::ssize(rows()); ++i) {
        const double value =
            rows()[i].scale * sums[(i * space_.frames() + frame) * space_.mirrors() + m];
        const double error = std::abs(value / std::exchange(expected[rows()[i].id], 0) - 1);
        worst = error <= worst ? worst : std::isnan(error) ? INFINITY : error;
      }
      EXPECT_LE(worst, tolerance() * 1.001);
      EXPECT_EQ(std::ranges::max(expected), 0) << "a row is missing";
    }
  }

  void expect_back(const std::vector<float>& back, int frame,
                   const std::vector<float>& weights) const {
    std::vector<double> expected(voxels);
    for (int m = 0; m < space_.mirrors(); ++m) {
      std::vector<double> own(matrix().rows());
      for (Index i = 0; i < std::ssize(rows()); ++i) {
        own[rows()[i].id] =
            weights[(i * space_.frames() + frame) * space_.mirrors() + m] / rows()[i].scale;
      }
      std::ranges::transform(expected, mirrored(matrix().transposed_times(own), m),
                             expected.begin(), std::plus());
    }
    std::vector<float> image(voxels);
    space_.unfold(FoldKind::sum, back, frame, image);
    EXPECT_LE(distance(image, expected), tolerance());
  }
};

TEST_P(Layouts, MatchTheReferenceAndAreAdjoint) {
  ASSERT_GT(rows().size(), 65536);
  std::vector<float> x(space_.size());
  for (int frame = 0; frame < space_.frames(); ++frame)
    space_.fold(FoldKind::image, random_vector<float>(voxels, frame), frame, x);
  const auto w = random_vector<float>(std::ssize(rows()) * space_.lanes(), 9);
  const Array<float> image = placed(x);
  const Array<float> sums = poisoned(std::ssize(w));
  const Array<float> back = poisoned(space_.size());
  layout_->forward(1, image.span(), sums.span());
  layout_->back(1, placed(w).span(), back.span());
  const auto ax = sums.to_vector();
  const auto atw = back.to_vector();
  for (int frame = 0; frame < space_.frames(); ++frame) {
    expect_forward(ax, frame, random_vector<double>(voxels, frame));
    expect_back(atw, frame, w);
  }
  // Both directions hold the same values, so this is tight even with 16 bits.
  EXPECT_NEAR(std::inner_product(ax.begin(), ax.end(), w.begin(), 0.0) /
                  std::inner_product(atw.begin(), atw.end(), x.begin(), 0.0),
              1, 1e-6);

  Probe idle;
  const Array<float> trip = poisoned(space_.size());
  layout_->back(1, sums.span(), back.span());
  layout_->round_trip(1, image.span(), Unchanged(), trip.span(), idle);
  const bool atomic = GetParam().kind == LayoutKind::plain ||
                      GetParam().kind == LayoutKind::sliced_without_transpose;
  EXPECT_LE(distance(trip.to_vector(), back.to_vector()), atomic ? 1e-6 : 0);

  layout_->round_trip(0, image.span(), Unchanged(), trip.span(), idle);
  EXPECT_EQ(trip.to_vector(), std::vector<float>(space_.size(), 0));
}

std::string name_of(const testing::TestParamInfo<Case>& test) {
  constexpr std::array kinds{"fused", "tiled", "sliced", "scattering", "plain"};
  const Case& c = test.param;
  std::ostringstream name;
  name << kinds[static_cast<int>(c.kind)] << "_block" << c.block << "_bytes" << bytes_of(c.values)
       << "_mirrors" << c.mirrors.size() << "_frames" << c.frames;
  return name.str();
}

INSTANTIATE_TEST_SUITE_P(All, Layouts, testing::ValuesIn(all_cases()), name_of);

TEST(LayoutChoice, BricksFollowTheEntries) {
  std::vector<TestMatrix::Row> along_z(100);
  std::vector<TestMatrix::Row> scattered(100);
  Random random(1, 0);
  for (Index i = 0; i < 100; ++i) {
    for (Index z = 0; z < 16; ++z) {
      along_z[i].emplace_back(Grid{image_shape}.voxel(i % 60, i / 3, z), 1);
      scattered[i].emplace_back(random.below(voxels), 1);
    }
  }
  std::vector<Index> all(100);
  std::iota(all.begin(), all.end(), 0);
  const auto runs = Survey(TestMatrix(along_z, voxels), all).best_bricks(image_shape);
  EXPECT_EQ(runs.brick, (Shape{1, 1, 8}));
  EXPECT_NEAR(runs.entries_per_block, 8, 1e-9);
  EXPECT_LT(Survey(TestMatrix(scattered, voxels), all).best_bricks(image_shape).entries_per_block,
            1.01);
}

TEST(LayoutChoice, ShortRowsOfALargeImageAreSortedToo) {
  std::vector<std::uint32_t> identity(2000000);
  std::iota(identity.begin(), identity.end(), 0);
  RowSorter sorter(identity, std::ssize(identity));
  sorter.sort({std::vector<std::uint32_t>{1999999, 9, 8, 9}, std::vector<float>{1, 2, 4, 8}});
  EXPECT_TRUE(std::ranges::equal(sorter.blocks(), std::vector{1U, 249999U}));
  EXPECT_TRUE(std::ranges::equal(sorter.masks(), std::vector{3, 128}));
  EXPECT_TRUE(std::ranges::equal(sorter.values(), std::vector{4, 10, 1}));
}

}  // namespace
}  // namespace recko
