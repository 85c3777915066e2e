#include "core/pet/normalisation/normalisation_fit.hpp"

#include <numeric>

#include "core/base/error.hpp"

namespace recko::pet {
namespace {

/// With fewer expected counts, a value is not measured.
constexpr double fewest_counts = 10;

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// The variance of the true factors about 1, from the excess of chi-square over what noise gives.
double spread_of(std::span<const double> observed, std::span<const double> plain) {
  double excess = 0;
  double count = 0;
  double all = 0;
  for (std::size_t i = 0; i < plain.size(); ++i) {
    if (plain[i] < fewest_counts) continue;
    excess += std::pow(observed[i] - plain[i], 2) / plain[i] - 1;
    all += plain[i];
    ++count;
  }
  return excess > 3 * std::sqrt(2 * count) ? excess / all : 0;
}

}  // namespace

Normalisation plain_normalisation(const PairLines& lines) {
  double radius = 0;
  double length = 0;
  Index modules = 1;
  for (Index i = 0; i < lines.crystals(); ++i) {
    radius = std::max(radius, std::hypot(lines.end(i)[0], lines.end(i)[1]));
    length = std::max(length, 2 * std::abs(lines.end(i)[2] - lines.end(0)[2]));
    modules = std::max<Index>(modules, lines.table().crystals[i].module + 1);
  }
  if (modules > 2048) modules = 1;
  PairFactors factors{{},
                      {std::max(lines.line_spacing_mm(), radius / 256),
                       std::max(lines.axial_spacing_mm(0), length / 1024)}};
  factors.values = {std::vector<float>(static_cast<Index>(radius / factors.steps_mm[0]) + 1, 1),
                    std::vector<float>(static_cast<Index>(length / factors.steps_mm[1]) + 1, 1),
                    std::vector<float>(modules * modules, 1)};
  return {std::vector<float>(lines.crystals(), 1), std::move(factors)};
}

NormalisationFit::Sums NormalisationFit::sums_for(int kind) const {
  const auto& factors = result_.factors.values;
  const std::vector<float>& efficiencies = result_.efficiencies;
  const Index size = std::ssize(kind == crystals ? efficiencies : factors[kind]);
  std::vector<std::vector<double>> parts(host_threads(), std::vector<double>(2 * size));
  for_each_thread("pet::normalisation::sums", [&](int thread) {
    std::vector<double>& own = parts[thread];
    const Index stride = Index{world_.size()} * host_threads();
    for (Index a = world_.rank() + Index{world_.size()} * thread; a < std::ssize(efficiencies);
         a += stride) {
      for (const SourcePairs::Pair& pair : pairs_.fans()[a]) {
        const double trues = result_.level * efficiencies[a] * efficiencies[pair.second] *
                             pair.expected * factors[0][pair.places[0]] *
                             factors[1][pair.places[1]] * factors[2][pair.blocks];
        if (!(trues > 0)) continue;
        const double weight = trues / (trues + pair.randoms);
        const auto add = [&](Index i) {
          own[i] += weight * (pair.counts - pair.randoms);
          own[size + i] += weight * trues;
        };
        add(kind == crystals ? pair.second : kind == 2 ? pair.blocks : pair.places[kind]);
        if (kind == crystals) add(a);
      }
    }
  });
  std::vector<double>& all = parts[0];
  for (const auto& part : std::span(parts).subspan(1))
    std::ranges::transform(all, part, all.begin(), std::plus());
  world_.sum(all);
  for (double& sum : all) sum = std::max(sum, 0.0);
  return {{all.begin(), all.begin() + size}, {all.begin() + size, all.end()}};
}

void NormalisationFit::rescale() {
  std::vector<float>& values = result_.efficiencies;
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) /
                      static_cast<double>(std::ssize(values) - std::ranges::count(values, 0.0F));
  for (float& value : values) value = static_cast<float>(value / mean);
  result_.level *= mean * mean;
}

double NormalisationFit::improve_efficiencies() {
  const auto [observed, expected] = sums_for(crystals);
  const double ratio = sum_of(observed) / sum_of(expected);
  if (!(ratio > 0))
    fail(Status::data,
         "no counts beyond the randoms are on lines through the source; check its place and size");
  result_.level *= ratio;
  double squares = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    float& efficiency = result_.efficiencies[i];
    if (ratio * expected[i] <= fewest_counts * efficiency) continue;
    // The whole step would overshoot, since a crystal's partners take theirs too.
    const double step = std::pow(std::max(observed[i], 0.5) / (ratio * expected[i]), 0.8);
    efficiency *= static_cast<float>(step);
    squares += ratio * expected[i] * (step - 1) * (step - 1);
  }
  rescale();
  return std::sqrt(squares / static_cast<double>(expected.size()));
}

double NormalisationFit::improve_factors() {
  double change = 0;
  for (int kind = 0; kind < 3; ++kind) {
    std::vector<float>& values = result_.factors.values[kind];
    auto [observed, plain] = sums_for(kind);
    std::ranges::transform(plain, values, plain.begin(), std::divides());
    const double ratio = sum_of(observed) / sum_of(plain);
    for (double& counts : plain) counts *= ratio;
    result_.level *= ratio;
    const double spread = spread_of(observed, plain);
    double squares = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      double next = (spread * observed[i] + 1) / (spread * plain[i] + 1);
      // Lines beyond the source's radius or length go on with the last factor that it shows.
      if (kind < 2 && i > 0 && plain[i] == 0) next = values[i - 1];
      squares += plain[i] * std::pow(next - values[i], 2);
      values[i] = static_cast<float>(next);
    }
    change = std::max(change, std::sqrt(squares / static_cast<double>(values.size())));
  }
  return change;
}

void NormalisationFit::find_dead_crystals() {
  const auto [observed, expected] = sums_for(crystals);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    float& efficiency = result_.efficiencies[i];
    if (efficiency == 0) continue;
    const double usual = expected[i] / efficiency;
    if (observed[i] < 0.05 * usual && usual > 2 * fewest_counts) efficiency = 0;
  }
  rescale();
}

}  // namespace recko::pet
