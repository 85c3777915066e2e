#include <gtest/gtest.h>

#include <numeric>

#include "core/anderson/findings.hpp"
#include "core/anderson/hamiltonian.hpp"
#include "core/base/grid.hpp"
#include "core/base/status.hpp"
#include "core/device/runtime.hpp"
#include "tests/unit/support.hpp"

namespace recko::anderson {
namespace {

std::vector<Method> methods_here() {
  std::vector all{Method::one_stage, Method::two_stage, Method::complex};
  if (gpu_in_use()) all.insert(all.end(), {Method::cusolver, Method::hybrid});
  return all;
}

TEST(Anderson, SixWavesGiveTheKnownSpectrumInBothForms) {
  const std::vector<Wave> waves{
      {std::polar(1.0, 0.0), {2, 1, 0}},    {std::polar(0.8, 1.0), {0, 2, -1}},
      {std::polar(0.6, 2.0), {-1, 0, 2}},   {std::polar(1.2, 0.5), {1, -2, -1}},
      {std::polar(0.9, -1.0), {-2, -1, 1}}, {std::polar(0.7, 3.0), {0, 1, 2}}};
  const Box box{8, 5.5};
  const auto v = speckle_potential({}, box, waves);
  const std::array lowest{9.2502219470,  9.5754191387,  9.8043311200,
                          10.3912886491, 10.6145146540, 10.7670388269};
  for (const Method method : methods_here()) {
    SCOPED_TRACE(method_names[static_cast<int>(method)]);
    const auto words = realise(box, {.bin_width = 1000}, v, *make_eigensolver({method}));
    const Realisation found(words);
    const auto e = found.levels;
    for (std::size_t i = 0; i < lowest.size(); ++i) EXPECT_NEAR(e[i] / lowest[i], 1, 1e-9);
    EXPECT_NEAR(e.back() / 124.2439422741, 1, 1e-9);
    EXPECT_NEAR(std::reduce(e.begin(), e.end()) / 21131.720259496, 1, 1e-9);
    EXPECT_NEAR(std::inner_product(e.begin(), e.end(), e.begin(), 0.0) / 1100298.30375047, 1, 1e-9);
    EXPECT_EQ(found.bin(0).ratios, 510);
    EXPECT_NEAR(found.bin(0).ratio / 510 / 0.5451073346, 1, 1e-9);
  }
}

TEST(Anderson, OneSolverServesBoxesOfAnySize) {
  for (const Method method : methods_here()) {
    const auto solver = make_eigensolver({method});
    for (const Index n : {4, 6, 2}) {
      // With a constant V the levels are V + k^2.
      const Box box{n, 2 * pi};
      const auto levels = solver->solve(box, std::vector<double>(box.order(), -3)).levels;
      EXPECT_NEAR(levels.front(), -3, 1e-12);
      EXPECT_NEAR(levels.back(), box.kinetic_limit() - 3, 1e-12);
      EXPECT_EQ(levels_in({.high = -0.5}, levels).size(), free_levels_below(box, 2.5));
    }
  }
}

/// Each model's field at a grid point, summed wave by wave.
Complex direct_field(const Speckle& speckle, const Box& box, std::span<const Wave> waves,
                     Index at) {
  const Index n = box.points;
  const auto [x, y, z] = [&](const Shape& cell) {
    return Grid{{}, {box.step(), box.step(), box.step()}}.centre(cell);
  }({at % n, at / n % n, at / (n * n)});
  const double k = 2 * pi / box.length;
  Complex sum = 0;
  for (Index j = 0; j < std::ssize(waves); ++j) {
    const auto [a, b, c] = Grid{}.centre(waves[j].m);
    double phase = k * (a * x + b * y + c * z);
    if (speckle.model == Model::plain)
      phase += pi * speckle.wavelength * (a * a + b * b) * z / (box.length * box.length);
    if (speckle.model == Model::sum2) {
      phase = j < speckle.waves ? phase + speckle.phase + 2 * pi * z / speckle.wavelength
                                : k * (a * x + b * z) + 2 * pi * y / speckle.wavelength;
    }
    sum += waves[j].amplitude * std::polar(1.0, phase);
  }
  return sum;
}

TEST(Anderson, EveryModelEqualsItsDirectSum) {
  const Box box{6, 7.3};  // Some waves are too short for the grid, and wrap around.
  for (const Model model : {Model::shell, Model::spherical, Model::plain, Model::sum2}) {
    const Speckle speckle{
        .model = model, .mean = -3, .waves = 40, .second_grain = 1.5, .phase = 0.7};
    const auto waves = draw_waves(speckle, box, 5);
    std::vector<double> direct(box.order());
    for (Index i = 0; i < box.order(); ++i)
      direct[i] = std::norm(direct_field(speckle, box, waves, i));
    const double sum = std::reduce(direct.begin(), direct.end());
    for (double& value : direct) value *= -3 * 216 / sum;
    EXPECT_LT(distance(speckle_potential(speckle, box, 5), direct), 1e-13);
  }
}

TEST(Anderson, RatiosAtTheEndsOfAWindowUseTheLevelsBeyond) {
  const auto words =
      analyse({2, 1}, {.window = {1, 9}, .bin_width = 4}, {{0, 1, 3, 6, 6, 6, 9, 10}});
  const Realisation found(words);
  ASSERT_EQ(found.bins(), 2);
  EXPECT_EQ(found.levels_in_window, 5);
  EXPECT_DOUBLE_EQ(found.bin(0).ratio, 1.0 / 2 + 2.0 / 3);
  EXPECT_EQ(found.bin(1).levels, 3);
  EXPECT_EQ(found.bin(1).ratios, 2);  // The middle one of three equal levels has none.
  EXPECT_THROW(Realisation(std::span(words).first(words.size() - 1)), Error);
}

/// Levels whose gaps are 1 and r in turn have the ratio r. It is noisy here, and follows a scaling
/// law with the edge at 150 if `fanning`.
Crossing crossing_of_made_up_levels(bool fanning, std::uint64_t seed, double ground_step = 0) {
  const Analysis analysis{.window = {10, 290}, .bin_width = 20, .levels = false};
  std::vector<std::vector<double>> words;
  std::vector<Ensemble> ensembles;
  for (const Index n : {8, 16}) {
    Ensemble& ensemble = ensembles.emplace_back(Ensemble{{n, static_cast<double>(n)}});
    const double stretch = fanning ? std::pow(static_cast<double>(n) / 8, 1 / 1.57) : 1;
    Random random(seed, n);
    for (Index i = 0; i < 12; ++i) {
      Spectrum spectrum{{0}};
      while (spectrum.levels.back() < 300) {
        const double e = spectrum.levels.back() + 1;
        const double r = 0.48 + 0.05 * std::tanh((e - 150) * stretch / 200);
        spectrum.levels.insert(spectrum.levels.end(), {e, e + r + 0.1 * (random.uniform() - 0.5)});
      }
      ensemble.seeds.push_back(i);
      ensemble.realisations.emplace_back(
          words.emplace_back(analyse(ensemble.box, analysis, spectrum)));
      ensemble.realisations.back().ground_state = ground_step * (i % 2 == 0 ? 2 : 3);
    }
  }
  return find_crossing(ensembles, occupied_bins(analysis, ensembles), {.resamples = 20});
}

TEST(Anderson, TheBootstrapErrorIsTheScatterOfTheCrossing) {
  constexpr int trials = 12;
  double pulls = 0;
  for (int trial = 0; trial < trials; ++trial) {
    const Crossing crossing = crossing_of_made_up_levels(true, trial);
    ASSERT_EQ(crossing.obstacle, "");
    EXPECT_LT(crossing.energy_error, 20);
    EXPECT_NEAR(crossing.gap_ratio, 0.48, 0.01);
    pulls += std::pow((crossing.energy - 150) / crossing.energy_error, 2) / trials;
  }
  // This holds 99 times in 100 if the errors are right.
  EXPECT_GT(pulls, 0.25);
  EXPECT_LT(pulls, 2.8);
  EXPECT_NE(crossing_of_made_up_levels(false, 0).obstacle, "");
}

TEST(Anderson, TheFitStartsAboveTheGroundStates) {
  EXPECT_EQ(crossing_of_made_up_levels(true, 0).window.low, 10);
  // Ground states of 40 and 60 have the mean 50 and the scatter 10.
  EXPECT_EQ(crossing_of_made_up_levels(true, 0, 20).window.low, 70);
}

}  // namespace
}  // namespace recko::anderson
