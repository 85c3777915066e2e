#include <gtest/gtest.h>

#include <numeric>

#include "core/pet/corrections/calibration.hpp"
#include "core/pet/corrections/randoms.hpp"
#include "core/pet/corrections/tables.hpp"
#include "core/pet/data/positions.hpp"
#include "tests/unit/pet/scanners.hpp"
#include "tests/unit/support.hpp"

namespace recko::pet {
namespace {

using Floats = std::vector<float>;

/// Crystals at the corners of a square, whose diagonals are 40 mm long.
CrystalTable four_crystals() {
  CrystalTable table;
  for (const Point& centre : {Point{20, 0, 0}, {0, 20, 0}, {-20, 0, 0}, {0, -20, 0}})
    table.crystals.push_back({.centre = centre, .width_mm = 2, .height_mm = 2});
  return table;
}

/// The pairs (0, 2) and (1, 3) in the first frame, and (0, 1) in the second.
EventRows three_rows() { return {{1, {0, 2, 3}}, {2, 7, 1}, {}, {1, 1, 1}, {2, 1, 0}}; }

TEST(Corrections, DenseVoxelsAreFoundInThePlanesThatReachIntoARange) {
  MuMap map{Grid::centred({4, 3, 3}, {2, 2, 2}), Floats(36)};
  map.values[map.grid.voxel(3, 0, 0)] = 0.1F;
  map.values[map.grid.voxel(0, 1, 1)] = 0.5F;
  map.values[map.grid.voxel(2, 1, 1)] = 0.5F;
  map.values[map.grid.voxel(1, 2, 2)] = 0.5F;
  const auto found = [&](auto... limits) {
    const auto [low, high, count] = voxels_above(map, limits...);
    return std::tuple(low, high, count);
  };
  EXPECT_EQ(found(0.0F), std::tuple(Shape{0, 0, 0}, Shape{3, 2, 2}, 4));
  EXPECT_EQ(found(0.1F), std::tuple(Shape{0, 1, 1}, Shape{2, 2, 2}, 3));
  EXPECT_EQ(found(0.0F, -1.5, 1.0), std::tuple(Shape{0, 0, 0}, Shape{3, 1, 1}, 3));
  EXPECT_EQ(voxels_above(map, 0.5F).count, 0);
}

TEST(Corrections, BinsAndEventsGetTheSameFactors) {
  const PairLines lines(four_crystals());
  const EventRows rows = three_rows();
  const Clusters none;
  const MuMap water{Grid::centred({5, 5, 1}, {2, 2, 2}), Floats(25, 0.01F)};
  std::array<RowValues, 2> factors;
  const std::array kinds{MeasuredRows(&lines, 16, 1), MeasuredRows(lines, rows, none, {})};
  for (int i = 0; i < 2; ++i) {
    kinds[i].multiply(factors[i], PairEfficiencies({1, 2, 3, 5}));
    kinds[i].attenuate(Communicator(), factors[i], water);
  }
  // The diagonals cross 10 mm of water, and a side of the square none.
  EXPECT_LT(distance(factors[1].values, std::vector{3 * std::exp(-0.1), 10 * std::exp(-0.1), 2.0}),
            1e-6);
  for (int row = 0; row < 3; ++row)
    EXPECT_FLOAT_EQ(factors[0].values[rows.pairs[row]], factors[1].values[row]);
}

TEST(Corrections, TermsAreSharedAmongTimesOfFlightButFactorsAreNot) {
  const MeasuredRows bins(nullptr, 4, 2);
  RowValues terms;
  bins.add(terms, LineTable({{2, 4}, 1}));
  EXPECT_EQ(terms.values, (Floats{1, 2, 1, 2}));
  bins.add(terms, RowTable({{0, 0, 0, 1, 10, 10, 10, 10}, 2}));
  EXPECT_EQ(terms.values, (Floats{1, 2, 1, 3, 11, 12, 11, 12}));
  bins.multiply(terms, LineTable({{2, 3}, 1}));
  EXPECT_EQ(terms.values, (Floats{2, 6, 2, 9, 22, 36, 22, 36}));
}

TEST(Corrections, RatesFollowTheirFrameAndTheirExtent) {
  const PairLines lines(four_crystals());
  const EventRows rows = three_rows();
  const Clusters none;
  const std::array<Frame, 2> frames{{{0, 10}, {10, 100}}};
  const Floats per_s{1, 2, 3};
  const TofShare tof = TofShare::of_window(50, 1000);
  using enum EventRates::Extent;
  for (const auto& [extent, part] : {std::pair{line, 0.05}, {bin, 1.0}, {mm, 7.4948115}}) {
    RowValues terms;
    MeasuredRows(lines, rows, none, tof).add(terms, EventRates(per_s, extent, rows, frames));
    EXPECT_LT(distance(terms.values, std::vector{30 * part, 20 * part, 100 * part}), 1e-6);
  }
}

TEST(Corrections, ARowOfTwoClustersSumsItsPairs) {
  CrystalTable table = four_crystals();
  Events events;
  events.first = {Events::first_cluster};
  events.second = {Events::first_cluster + 1};
  events.clusters = {{0, 1}, {2, 3}};
  add_cluster_crystals(events, table);
  const PairLines lines(table);
  const EventRows rows = make_event_rows(events, lines, {events, {}}, 1);
  RowValues factors;
  MeasuredRows(lines, rows, events.clusters, {}).multiply(factors, PairEfficiencies({1, 2, 3, 5}));
  EXPECT_EQ(factors.values, Floats{1 * 3 + 2 * 5});
}

TEST(Corrections, OwnFactorsReplaceEfficienciesButNotGaps) {
  const PairLines lines(four_crystals());
  Floats factors{2, 0, 2};
  apply_own_factors(lines, three_rows(), Floats{3, 5, 7}, true, factors);
  EXPECT_EQ(factors, (Floats{7, 0, 3}));
  apply_own_factors(lines, three_rows(), Floats{3, 5, 7}, false, factors);
  EXPECT_EQ(factors, (Floats{49, 0, 9}));
}

TEST(Corrections, EachFrameHasTheRandomsOfItsOwnDelayedEvents) {
  const PairLines lines(four_crystals());
  Events events;
  for (std::uint32_t a = 0; a < 4; ++a) {
    for (std::uint32_t b = 0; b < a; ++b) {
      events.first.insert(events.first.end(), 4, a);
      events.second.insert(events.second.end(), 4, b);
      events.time_s.insert(events.time_s.end(), {0.5, 0.5, 1.5, 1.5});
      events.delayed.insert(events.delayed.end(), {1, 1, 1, 0});
    }
  }
  const std::array<Frame, 2> frames{{{0, 1}, {1, 1}}};
  DelayedFans fans;
  fans.add(lines, events, {events, Cuts::of(frames)});
  const SinglesRandoms randoms(lines, fans);
  for (const Index frame : {0, 1}) {
    EXPECT_EQ(randoms.total(frame), 12 - 6 * frame);
    // The fit stops at a change of 1e-4.
    EXPECT_NEAR(randoms.at(frame, {.first = 1, .second = 3}), 2 - frame, 1e-3);
  }
}

TEST(Corrections, DecayIsIntegratedOverTheFrame) {
  const Calibration calibration{
      .factor = 4, .half_life_s = 100, .reference_s = -100, .mm_per_entry = 2};
  // One half-life has passed at the start, and two at the end.
  const double seconds = (0.5 - 0.25) * 100 / std::log(2);
  EXPECT_NEAR(calibration.decayed_seconds({0, 100}), seconds, 1e-12);
  EXPECT_NEAR(calibration.scale({0, 100}), seconds / 2, 1e-12);
  EXPECT_EQ(Calibration{.factor = 4}.scale({7, 100}), 25);
  EXPECT_EQ(Calibration{.branching_ratio = 0.5}.scale({7, 100}), 0.5);
}

TEST(Corrections, TheFitOfRandomsFindsTheSingles) {
  CrystalTable table = crystals_of(two_layers());
  table.max_axial_mm = 3;
  const PairLines lines(table);
  const auto singles = random_vector<double>(lines.crystals(), 6);
  std::vector<double> fan_sums(singles.size());
  for (Index row = 0; row < lines.rows(); ++row) {
    const auto [a, b] = lines.pair(row);
    if (lines.in_coincidence(a, b)) fan_sums[a] += singles[a] * singles[b];
  }
  EXPECT_LT(distance(RandomsFit(lines).fit(fan_sums), singles), 1e-3);
}

TEST(Corrections, EveryBinHoldsThePairsThatFindIt) {
  // Span 1, and span 3 with merged views.
  for (const Sinogram& g :
       {timed_sinogram(1),
        Sinogram{{{-1, 1, 7}, {2, 4, 3}, {-4, -2, 3}}, 4, 6, false, 4, 16, 15, 2}}) {
    const SinogramPairs bins(g);
    const PairLines crystals(g);
    std::vector<std::array<Index, 2>> pairs;
    for (Index row = 0; row < g.rows(); ++row) {
      pairs.clear();
      bins.for_each_pair(row, [&](Index a, Index b) { pairs.push_back({a, b}); });
      ASSERT_EQ(bins.pairs_in(row), std::ssize(pairs));
      ASSERT_FALSE(pairs.empty());
      for (const auto& [a, b] : pairs) {
        ASSERT_EQ(bins.find(a, b).row, row);
        ASSERT_EQ(bins.find(b, a).row, row);
        ASSERT_EQ(bins.find(a, b).pairs, std::ssize(pairs));
        ASSERT_TRUE(bins.find(b, a).reversed && !bins.find(a, b).reversed);
        if (g.views < 8 || bins.lines().bin(row).tangential % 2 != 0) continue;
        ASSERT_LT(distance(crystals.end(a), bins.lines().line(row).value_or(Line{}).from), 1e-12);
      }
    }
  }
}

}  // namespace
}  // namespace recko::pet
