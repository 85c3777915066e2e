// The end-to-end tests also run these on three ranks.

#include <gtest/gtest.h>

#include <atomic>
#include <numeric>

#include "core/base/status.hpp"
#include "core/base/timing.hpp"
#include "core/parallel/task_farm.hpp"
#include "tests/unit/support.hpp"

namespace recko {
namespace {

std::vector<Index> seeds_below(Index end) {
  std::vector<Index> seeds(end);
  std::iota(seeds.begin(), seeds.end(), 0);
  return seeds;
}

std::vector<Index> seeds_of(const Harvest& harvest) {
  std::vector<Index> seeds;
  for (const auto& [seed, result] : harvest.results()) seeds.push_back(seed);
  return seeds;
}

void finish(TaskFarm& farm) {
  while (farm.left() > 0) farm.advance(0.01);
}

void nap(Index milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

TEST(AndersonFarm, EachSeedCountsOnceAndAFailureCostsOnlyItsOwn) {
  Harvest harvest;
  harvest.add(2, {-1});
  const auto work = [](Index seed, int /*worker*/) {
    if (seed == 4) throw Error(Status::numerical, "no luck");
    nap(seed % 3);
    return std::vector<double>(seed * 5000,
                               static_cast<double>(seed));  // Too long to send at once.
  };
  TaskFarm farm(world(), {7, 5, 4, 5, 2, 1, 0, 9, 7}, work, 2, harvest);
  EXPECT_EQ(farm.left(), 6);
  finish(farm);
  if (!world().is_root()) return;
  EXPECT_EQ(seeds_of(harvest), (std::vector<Index>{0, 1, 2, 5, 7, 9}));
  for (const auto& [seed, result] : harvest.results()) {
    EXPECT_EQ(std::reduce(result.begin(), result.end()), seed == 2 ? -1 : seed * seed * 5000);
  }
  ASSERT_EQ(farm.failures().size(), 1);
  EXPECT_EQ(farm.failures()[0].seed, 4);
  EXPECT_EQ(farm.failures()[0].cause, "no luck");
}

TEST(AndersonFarm, TheRootsOwnTaskKeepsNobodyWaiting) {
  // Seed 0 goes to the root, and does not end until all that is not queued behind it has.
  std::atomic<bool> released = false;
  const auto work = [&](Index seed, int /*worker*/) {
    while (seed == 0 && !released) nap(1);
    return std::vector<double>{};
  };
  Harvest harvest;
  TaskFarm farm(world(), seeds_below(50), work, world().size() > 1 ? 1 : 2, harvest);
  for (int round = 0; round < 2000 && farm.left() > 2; ++round) farm.advance(0.01);
  EXPECT_LE(farm.left(), 2);
  EXPECT_FALSE(harvest.contains(0));
  released = true;
  finish(farm);
  EXPECT_EQ(harvest.size(), world().is_root() ? 50 : 0);
}

TEST(AndersonFarm, WindingDownLosesNoTaskThatStarted) {
  std::atomic<int> started = 0;
  const auto work = [&](Index /*seed*/, int /*worker*/) {
    ++started;
    nap(20);
    return std::vector<double>{1};
  };
  Harvest harvest;
  TaskFarm farm(world(), seeds_below(1000), work, 1, harvest);
  farm.advance(60, 2);
  farm.wind_down();
  const auto all = world().gather(static_cast<double>(started));
  EXPECT_EQ(1000 - farm.left(), std::reduce(all.begin(), all.end()));
  EXPECT_GT(farm.left(), 0);
  EXPECT_EQ(harvest.size(), world().is_root() ? 1000 - farm.left() : 0);
}

TEST(AndersonFarm, AHarvestSurvivesItsArraysAndMerges) {
  const Index huge = (Index{1} << 62) + 1;
  Harvest first;
  first.add(huge, {1, 2});
  first.add(-5, {});
  Harvest second;
  second.add(huge, {9});
  second.add(3, {4});
  Harvest both(first.arrays());
  EXPECT_EQ(both.add(second), 1);
  EXPECT_EQ(seeds_of(both), (std::vector<Index>{-5, 3, huge}));
  auto arrays = both.arrays();
  EXPECT_EQ(arrays["results"], (std::vector<double>{4, 1, 2}));
  arrays["results"].pop_back();
  EXPECT_THROW(Harvest{arrays}, Error);
}

}  // namespace
}  // namespace recko
