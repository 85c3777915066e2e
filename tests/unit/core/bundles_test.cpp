#include <gtest/gtest.h>

#include "core/pet/system/poisson.hpp"
#include "core/sparse/layouts/layouts.hpp"
#include "core/sparse/rows/assembly.hpp"
#include "tests/unit/support.hpp"

namespace recko {
namespace {

constexpr Shape bundled_image{64, 40, 12};
constexpr Index bundled_voxels = bundled_image[0] * bundled_image[1] * bundled_image[2];

/// Neighbours overlap, and the lengths run from one entry to nearly a bundle's limit.
TestMatrix overlapping_rows(Index longest) {
  std::vector<TestMatrix::Row> rows(700);
  for (Index i = 0; i < std::ssize(rows); ++i) {
    Random random(11, i);
    const Index length = i == 350 ? longest : i % 9 == 0 ? 1 + i % 5 : 900 + i * 37 % 6000;
    for (Index k = 0; k < length; ++k) {
      if (k == 0 || random.below(4) != 0)
        rows[i].emplace_back((25 * i + k) % bundled_voxels, 0.1 + random.uniform());
    }
  }
  return {std::move(rows), bundled_voxels};
}

TEST(Bundles, GiveTheProductsOfThePlainMatrix) {
  if (!has_device()) GTEST_SKIP() << "there is no GPU";
  // A row as long as the image stays in a slice.
  for (const Index longest : {Index{9000}, bundled_voxels}) {
    const TestMatrix matrix = overlapping_rows(longest);
    const ColumnSpace space(bundled_image, {8, 1, 1}, {0}, 1);
    const LayoutShape shape{{8, 1, ValueWidth::exact}, space.cells(), 1, 1};
    const auto layout = make_layout(LayoutKind::sliced_without_transpose, shape, Place::device);
    RowList list;
    for (Index row = 0; row < matrix.rows(); ++row)
      list.add(row, matrix.expected_entries(row), true);
    PhaseTimes times;
    Assembler(matrix, space, shape.coding, 5, 0, [](Index, std::span<double>) {
    }).stream(list, 0, matrix.rows(), 0, *layout, times);
    layout->finish(times);
    EXPECT_EQ(layout->repeats_its_bits(), longest < bundled_voxels);

    std::vector<float> image(bundled_voxels);
    for (Index j = 0; j < bundled_voxels; ++j) image[j] = static_cast<float>(1 + j % 17);
    std::vector<float> folded(space.size());
    space.fold(FoldKind::image, image, 0, folded);
    const std::vector<double> sums = matrix.times({image.begin(), image.end()});
    std::vector<double> ratios(sums.size());
    std::vector<float> counts;
    std::vector<double> factors;
    for (const HeldRow& row : layout->rows(0)) {
      counts.push_back(static_cast<float>(1 + row.id % 7));
      factors.push_back(row.scale);
      ratios[row.id] = counts.back() / (sums[row.id] + counts.back());
    }
    const Memory memory = memory_of(Place::device);
    const Array<float> input(memory, "test", folded), of_rows(memory, "test", counts);
    const Array<double> scales(memory, "test", factors), terms(memory, "test", factors);
    const Array<float> back(memory, "test", space.size()), forward(memory, "test", counts);
    Probe probe;
    layout->forward(0, input.span(), forward.span());
    layout->round_trip(
        0, input.span(),
        pet::PoissonRule(Place::device, 1,
                         {of_rows.data(), of_rows.data(), scales.data(), terms.data(), 1}),
        back.span(), probe);

    const auto found_sums = forward.to_vector();
    const auto found_terms = terms.to_vector();
    for (Index i = 0; i < std::ssize(counts); ++i) {
      const double sum = sums[layout->rows(0)[i].id];
      ASSERT_NEAR(found_sums[i] * factors[i] / sum, 1, 3e-6);
      ASSERT_NEAR(found_terms[i], counts[i] * std::log(sum + counts[i]), 3e-5);
    }
    space.unfold(FoldKind::sum, back.to_vector(), 0, image);
    const std::vector<double> expected = matrix.transposed_times(ratios);
    for (Index j = 0; j < bundled_voxels; ++j)
      ASSERT_NEAR(image[j], expected[j], 3e-6 * expected[j]);
  }
}

}  // namespace
}  // namespace recko
