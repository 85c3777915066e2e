#include "core/anderson/realisation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/base/error.hpp"

namespace recko::anderson {
namespace {

constexpr Index header_words = 9;
constexpr Index words_per_bin = 5;

std::vector<double> inverse_participation(std::span<const double> vectors, Index order) {
  std::vector<double> sums(std::ssize(vectors) / order);
  for (Index level = 0; level < std::ssize(sums); ++level) {
    for (const double psi : vectors.subspan(level * order, order))
      sums[level] += psi * psi * psi * psi;
  }
  return sums;
}

std::optional<double> gap_ratio(std::span<const double> levels, Index n) {
  if (n == 0 || n + 1 == std::ssize(levels)) return std::nullopt;
  const double below = levels[n] - levels[n - 1];
  const double above = levels[n + 1] - levels[n];
  const double rounding = 1e-12 * std::max(-levels.front(), levels.back());
  if (std::max(below, above) <= rounding) return std::nullopt;
  return std::min(below, above) / std::max(below, above);
}

/// The trace of H is N^3 (pi / L)^2 (N^2 + 2) plus the sum of V.
void check_trace(const Box& box, std::span<const double> potential,
                 std::span<const double> levels) {
  const auto n = static_cast<double>(box.points);
  const double kinetic = n * n * n * std::pow(pi / box.length, 2) * (n * n + 2);
  const double trace = std::accumulate(potential.begin(), potential.end(), kinetic);
  const double sum = std::accumulate(levels.begin(), levels.end(), 0.0);
  const double scale = n * n * n * std::max(-levels.front(), levels.back());
  if (!std::isfinite(sum) || !(std::abs(sum - trace) <= 1e-10 * scale))
    fail(Status::numerical, "the levels add up to {}, but the trace of H is {}", sum, trace);
}

}  // namespace

BinSums& BinSums::operator+=(const BinSums& other) {
  levels += other.levels;
  participation += other.participation;
  ratios += other.ratios;
  ratio += other.ratio;
  energy += other.energy;
  return *this;
}

std::vector<double> analyse(const Box& box, const Analysis& analysis, const Spectrum& spectrum) {
  const auto levels = levels_in(analysis.window, spectrum.levels);
  const Index first = std::to_address(levels.begin()) - spectrum.levels.data();
  const auto participation = inverse_participation(spectrum.vectors, box.order());
  const auto bin_of = [&](double energy) {
    const double bin = std::floor((energy - analysis.origin()) / analysis.bin_width);
    if (!(std::abs(bin) <= 10 * most_bins))
      fail(Status::numerical, "the level {} is {:.3g} energy bins from the first", energy, bin);
    return static_cast<Index>(bin);
  };
  const Index first_bin = levels.empty() ? 0 : bin_of(levels.front());
  std::vector<BinSums> bins(levels.empty() ? 0 : bin_of(levels.back()) - first_bin + 1);
  for (Index i = 0; i < std::ssize(levels); ++i) {
    BinSums& bin = bins[bin_of(levels[i]) - first_bin];
    bin += {.levels = 1, .participation = participation.empty() ? 0 : participation[i]};
    if (const auto r = gap_ratio(spectrum.levels, first + i))
      bin += {.ratios = 1, .ratio = *r, .energy = levels[i]};
  }

  const auto kept_levels = levels.first(analysis.levels ? levels.size() : 0);
  const auto kept_vectors =
      std::span(spectrum.vectors).first(analysis.vectors ? spectrum.vectors.size() : 0);
  std::vector<double> words{box.length, spectrum.levels.front()};
  for (const Index count :
       {box.points, first_bin, std::ssize(levels), words_per_bin * std::ssize(bins),
        std::ssize(kept_levels), std::ssize(participation), std::ssize(kept_vectors)})
    words.push_back(static_cast<double>(count));
  for (const BinSums& bin : bins)
    words.insert(words.end(), {bin.levels, bin.participation, bin.ratios, bin.ratio, bin.energy});
  for (const auto part : {kept_levels, std::span(participation), kept_vectors})
    words.insert(words.end(), part.begin(), part.end());
  return words;
}

std::vector<double> realise(const Box& box, const Analysis& analysis,
                            std::span<const double> potential, Eigensolver& solver) {
  const auto bad = std::ranges::find_if_not(potential, [](double v) { return std::isfinite(v); });
  if (bad != potential.end()) {
    const Index at = bad - potential.begin();
    fail(Status::numerical, "the potential is {} at [z][y][x] = [{}][{}][{}]", *bad,
         at / (box.points * box.points), at / box.points % box.points, at % box.points);
  }
  const Spectrum spectrum = solver.solve(box, potential);
  check_trace(box, potential, spectrum.levels);
  return analyse(box, analysis, spectrum);
}

Realisation::Realisation(std::span<const double> words) {
  const auto require = [](bool good) {
    if (!good) fail(Status::data, "it holds a realisation that is damaged");
  };
  require(std::ssize(words) >= header_words);
  const auto count = [&](Index at) {
    require(std::abs(words[at]) < 0x1p53);
    return static_cast<Index>(words[at]);
  };
  box = {count(2), words[0]};
  ground_state = words[1];
  first_bin = count(3);
  levels_in_window = count(4);
  auto rest = words.subspan(header_words);
  Index at = 5;
  for (auto* part : {&sums, &levels, &participation, &vectors}) {
    const Index size = count(at++);
    require(size >= 0 && size <= std::ssize(rest));
    *part = rest.first(size);
    rest = rest.subspan(size);
  }
  require(rest.empty());
}

Index Realisation::bins() const { return std::ssize(sums) / words_per_bin; }

BinSums Realisation::bin(Index i) const {
  const auto words = sums.subspan(i * words_per_bin, words_per_bin);
  return {words[0], words[1], words[2], words[3], words[4]};
}

double realisation_bytes(const Box& box, const Analysis& analysis, double bins, double levels) {
  const Index per_level = (analysis.levels ? 1 : 0) + (analysis.needs_vectors() ? 1 : 0) +
                          (analysis.vectors ? box.order() : 0);
  return 8 * (header_words + words_per_bin * bins + levels * static_cast<double>(per_level));
}

}  // namespace recko::anderson
