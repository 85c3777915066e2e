#include "core/pet/solvers/osem.hpp"

#include <gtest/gtest.h>

#include <numeric>

#include "core/pet/models/models.hpp"
#include "core/pet/scanner/scanners.hpp"
#include "core/pet/solvers/estimate.hpp"
#include "core/pet/system/row_system.hpp"
#include "tests/unit/support.hpp"

namespace recko::pet {
namespace {

/// A reconstruction from ones, with its rows wherever `place` puts them.
struct Solving {
  using Placer = std::function<Placement(const Plan&)>;

  static Placement usual(const Plan& plan) { return place_rows(plan, 1, {.gpu = gpu_in_use()}); }

  Solving(const Projection& projection, const Measurement& data, const SystemOptions& options = {},
          const Placer& place = usual)
      : plan(projection, data, data.frames(), options),
        system(alone, projection, data, plan, place(plan), std::array{1.0}, times) {
    for (Index frame = 0; frame < data.frames(); ++frame)
      estimate.set_image(frame, std::vector<float>(projection.grid.voxels(), 1));
  }

  Estimate::Report iterate() { return estimate.iterate(osem, times); }

  std::vector<float> after(int iterations) {
    for (int i = 0; i < iterations; ++i) iterate();
    return estimate.images();
  }

  Communicator alone;
  PhaseTimes times;
  Plan plan;
  RowSystem system;
  Objective objective{alone, system, {}};
  Estimate estimate{objective, {}};
  Osem osem{objective};
};

/// The textbook's OSEM for one frame, in double precision. It also gives the last likelihood.
std::pair<std::vector<double>, double> reference(const TestMatrix& a, const Measurement& data,
                                                 Index frame, const Subsets& subsets,
                                                 int iterations) {
  std::vector<double> factors(a.rows());
  for (Index i = 0; i < a.rows(); ++i) factors[i] = data.factor(frame, i);
  std::vector<double> x = a.transposed_times(factors);
  for (double& value : x) value = value > 0 ? 1 : 0;
  double likelihood = 0;
  for (int step = 0; step <= iterations * subsets.count; ++step) {
    const auto ax = a.times(x);
    std::vector<double> own(a.rows());
    std::vector<double> ratios(a.rows());
    likelihood = 0;
    for (Index i = 0; i < a.rows(); ++i) {
      const double mean = factors[i] * ax[i] + data.background(frame, i);
      if (mean > 0) likelihood += data.counts.at(frame, i, 0) * std::log(mean) - mean;
      own[i] = subsets.of_row[i] == step % subsets.count ? factors[i] : 0;
      ratios[i] = mean > 0 ? own[i] * data.counts.at(frame, i, 0) / mean : 0;
    }
    const auto s = a.transposed_times(own);
    const auto b = a.transposed_times(ratios);
    for (Index j = 0; j < a.columns() && step < iterations * subsets.count; ++j)
      x[j] *= s[j] > 0 ? b[j] / s[j] : 1;
  }
  return {x, likelihood};
}

TEST(Osem, OneIterationByHand) {
  const TestMatrix a({{{0, 1}, {1, 1}}, {{1, 2}}, {}}, 3);
  const Measurement data{{{6, 10, 4}, 1}, {{1, 2, 1}, 1}, {{1, 1, 0}, 1}};
  Solving solver({a, nullptr, Grid{{3, 1, 1}}, false}, data);
  EXPECT_DOUBLE_EQ(solver.objective.default_start(0), 20.0 / 6);
  EXPECT_EQ(solver.system.totals(0).unexplained_counts, 4);
  // The means are 3 and 5, the ratios 2 and 2, and the sensitivities 1, 5 and 0.
  const auto report = solver.iterate();
  EXPECT_EQ(solver.estimate.images(), (std::vector<float>{2, 2, 0}));
  EXPECT_NEAR(report.log_likelihood[0], 6 * std::log(3) + 10 * std::log(5) - 8, 1e-12);
  EXPECT_EQ(report.image_sum[0], 4);
}

TEST(Osem, TinyAndDenormalValuesLoseNothing) {
  // Voxel 1 is seen only at 1e-24, and voxel 2 only through denormals, beside values of 1e-4.
  const TestMatrix a({{{0, 1e-4F}, {1, 1e-24F}, {2, 1e-40F}},
                      {{0, 2e-4F}, {2, 3e-41F}},
                      {{1, 3e-24F}},
                      {{2, 1e-42F}}},
                     3);
  const Measurement data{{{50, 70, 9, 2}, 1}, {}, {{0, 0, 0, 1}, 1}};
  const auto expected = reference(a, data, 0, {{0, 0, 0, 0}, 1}, 5).first;
  const auto image = Solving({a, nullptr, Grid{{3, 1, 1}}, false}, data).after(5);
  for (int j = 0; j < 3; ++j) EXPECT_NEAR(image[j] / expected[j], 1, 1e-5) << j;
}

/// An odd grid, so that voxels lie on the mirrors; rows map onto themselves; corners are unseen.
class OsemScanner : public testing::Test {
 protected:
  /// Corrections have no symmetry, some efficiencies are 0, and so are most counts.
  Measurement measurement(Index frames, bool with_additive) const {
    const Index size = frames * lines_.rows();
    Measurement data{
        {std::vector<float>(size), frames}, {random_vector<float>(size, 1), frames}, {}};
    if (with_additive) data.additive = {random_vector<float>(lines_.rows(), 2), 1};
    Random random(4, 0);
    for (Index i = 0; i < size; ++i) {
      if (random.below(10) == 0) data.multiplicative.values[i] = 0;
      if (random.below(3) == 0) data.counts.values[i] = static_cast<float>(random.below(30));
    }
    return data;
  }

  void expect_reference(Solving& solver, const Measurement& data,
                        const SystemOptions& options) const {
    const Subsets subsets = assign_subsets(*model_, &lines_, options.subsets, options.subset_rule);
    const auto images = solver.after(3);
    const auto likelihoods = solver.estimate.log_likelihood(solver.times);
    for (Index frame = 0; frame < data.frames(); ++frame) {
      const auto [image, likelihood] = reference(matrix_, data, frame, subsets, 3);
      EXPECT_LT(distance(std::span(images).subspan(frame * grid_.voxels(), grid_.voxels()), image),
                1e-5)
          << frame;
      EXPECT_NEAR(likelihoods[frame], likelihood, 1e-6 * solver.system.totals(frame).counts)
          << frame;
    }
  }

  Projection projection(bool mirrors) const { return {*model_, &lines_, grid_, mirrors}; }

  Grid grid_ = Grid::centred({15, 13, 5}, {1.5, 1.5, 1.5});
  PairLines lines_{Scanner{{{11, 3, 2, 2, 0}, {14, 3, 2, 2, 0}}, 8, {0.2, 0.2}, {0.3, 0.3}, 2}};
  std::unique_ptr<RowSource> model_ = tube_model(lines_, grid_, 11, {2.5, 2.1});
  TestMatrix matrix_{*model_};
};

TEST_F(OsemScanner, MatchesTheReferenceWithMirrorsSubsetsAndFrames) {
  for (const auto& [mirrors, subsets, frames] :
       {std::tuple{false, 1, 1}, {true, 1, 1}, {true, 5, 2}, {false, 3, 11}, {false, 1, 3}}) {
    const Measurement data = measurement(frames, true);
    const SystemOptions options{.layout = {}, .subsets = subsets};
    Solving solver(projection(mirrors), data, options);
    EXPECT_EQ(solver.plan.orbits().size(), mirrors ? 8 : 1);
    expect_reference(solver, data, options);
  }
}

TEST_F(OsemScanner, ReplacedAdditiveTermsGiveWhatANewSystemWould) {
  const Measurement with = measurement(2, true);
  const SystemOptions options{.layout = {}, .subsets = 3};
  Solving solver(projection(true), measurement(2, false), options);
  const Projector* matrix = solver.system.parts()[0].projector.get();
  const std::vector<float> without = solver.after(3);
  solver.system.set_additive({}, with);
  for (const Index frame : {0, 1})
    solver.estimate.set_image(frame, std::vector<float>(grid_.voxels(), 1));
  expect_reference(solver, with, options);
  EXPECT_GT(distance(solver.estimate.images(), without), 0.01);
  EXPECT_EQ(solver.system.parts()[0].projector.get(), matrix);
}

TEST_F(OsemScanner, SubsetsThatBreakTheMirrorsKeepTheirRows) {
  const Measurement data = measurement(1, true);
  const SystemOptions options{.layout = {}, .subsets = 4, .subset_rule = SubsetRule::rows};
  Solving solver(projection(true), data, options);
  EXPECT_EQ(solver.plan.orbits().size(), 1);
  EXPECT_EQ(solver.plan.notes().size(), 1);
  expect_reference(solver, data, options);
}

TEST_F(OsemScanner, RowsSplitBetweenDeviceAndHostGiveTheSameImage) {
  if (!has_device()) GTEST_SKIP() << "there is no GPU";
  const Measurement data = measurement(2, true);
  const SystemOptions options{.layout = {}, .subsets = 2};
  Solving solver(projection(true), data, options, [](const Plan& plan) {
    return place_rows(plan, 1, {.gpu = true, .gpu_entries = plan.kept_entries() / 4});
  });
  ASSERT_EQ(solver.system.parts().size(), 2);
  EXPECT_LT(2 * solver.system.parts()[0].projector->rows(0).size(),
            solver.system.parts()[1].projector->rows(0).size());
  expect_reference(solver, data, options);
}

TEST_F(OsemScanner, AShortGpuDropsTheTransposeBeforeItUsesTheHost) {
  const Plan plan(projection(false), measurement(1, false), 1, {});
  const auto placed = [&](double bytes) {
    return place_rows(plan, 1, {.gpu = true, .gpu_bytes = bytes});
  };
  const double all = placed(1e12).gpu_bytes;
  EXPECT_EQ(placed(1.1 * all).parts[0].kind, LayoutKind::sliced);
  EXPECT_EQ(placed(0.9 * all).parts[0].kind, LayoutKind::sliced_without_transpose);
  EXPECT_EQ(placed(0.9 * all).parts.size(), 1);
  EXPECT_EQ(placed(0.3 * all).parts.size(), 2);
  EXPECT_LT(placed(0.3 * all).gpu_bytes, 0.3 * all);
  EXPECT_EQ(placed(0).parts[0].place, Place::host);
}

TEST_F(OsemScanner, MlemRaisesTheLikelihoodAndConservesCounts) {
  const Measurement data = measurement(1, false);
  Solving solver(projection(true), data);
  const System::Totals totals = solver.system.totals(0);
  const auto sensitivity = solver.system.sensitivity(0);
  double previous = -std::numeric_limits<double>::infinity();
  for (int i = 0; i < 20; ++i) {
    const auto report = solver.iterate();
    EXPECT_GT(report.log_likelihood[0], std::exchange(previous, report.log_likelihood[0]));
    const auto x = solver.estimate.images();
    EXPECT_NEAR(std::inner_product(x.begin(), x.end(), sensitivity.begin(), 0.0),
                totals.counts - totals.unexplained_counts, 1e-6 * totals.counts);
    EXPECT_NEAR(report.image_sum[0] / std::accumulate(x.begin(), x.end(), 0.0), 1, 1e-12);
  }
}

TEST_F(OsemScanner, ExactDataOfAFlatImageLeaveNoRim) {
  Measurement data = measurement(1, false);
  const auto ax = matrix_.times(std::vector<double>(grid_.voxels(), 3));
  for (Index i = 0; i < lines_.rows(); ++i)
    data.counts.values[i] = static_cast<float>(data.factor(0, i) * ax[i]);
  Solving solver(projection(true), data, {.layout = {}, .subsets = 7});
  const auto x = solver.after(10);
  ASSERT_EQ(solver.system.sensitivity(0)[0], 0);
  for (Index j = 0; j < grid_.voxels(); ++j)
    ASSERT_NEAR(x[j], solver.system.sensitivity(0)[j] > 0 ? 3 : 0, 1e-4) << j;
}

TEST_F(OsemScanner, SixteenBitsStayCloseForAHundredIterations) {
  Measurement data = measurement(1, true);
  const auto ax = matrix_.times(random_vector<double>(grid_.voxels(), 6));
  for (Index i = 0; i < lines_.rows(); ++i)
    data.counts.values[i] =
        static_cast<float>(Random(1, i).poisson(10 * data.factor(0, i) * ax[i] + 1));
  const double error = distance(
      Solving(projection(true), data, {.layout = {}, .values = ValueWidth::short16}).after(100),
      Solving(projection(true), data).after(100));
  EXPECT_LT(error, 1e-3);
  EXPECT_GT(error, 0);
}

}  // namespace
}  // namespace recko::pet
