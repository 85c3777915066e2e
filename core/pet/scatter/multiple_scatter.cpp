#include "core/pet/scatter/multiple_scatter.hpp"

#include <numeric>

namespace recko::pet {
namespace {

/// The standard deviations of the blurs, as seen from the axis.
constexpr std::array blurs_rad{0.0, 0.25, 0.6};

using PairValues = std::vector<float>;  // [point][point]

/// Blurs the first end of each pair, and exchanges the ends. Gaps and edges lose nothing.
PairValues blurred_and_turned(const CoarseDetectors& detectors, const PairValues& values,
                              double sigma_rad) {
  const Index size = detectors.size();
  const Index around = detectors.around();
  PairValues result(values.size());
  for_each_range("pet::scatter::blur", size, [&](Index begin, Index end) {
    for (Index to = begin; to < end; ++to) {
      std::vector<float> sums(size);
      float total = 0;
      for (Index from = 0; from < size; ++from) {
        const Index steps = std::min(modulo(from - to, around), modulo(to - from, around));
        const Index rows = from / around - to / around;
        const double off =
            std::hypot(
                2 * std::numbers::pi * static_cast<double>(steps) / static_cast<double>(around),
                static_cast<double>(rows) * detectors.step_along_mm() / detectors.radius_mm()) /
            sigma_rad;
        if (off > 3.5 || detectors.areas()[from] < 0) continue;
        const auto weight = static_cast<float>(std::exp(-off * off / 2));
        total += weight;
        for (Index i = 0; i < size; ++i) sums[i] += weight * values[from * size + i];
      }
      for (Index i = 0; i < size && total > 0; ++i) result[i * size + to] = sums[i] / total;
    }
  });
  return result;
}

PairValues blurred(const CoarseDetectors& detectors, const PairValues& values, double sigma_rad) {
  if (sigma_rad == 0) return values;
  return blurred_and_turned(detectors, blurred_and_turned(detectors, values, sigma_rad), sigma_rad);
}

double counts_in(const CoarseDetectors& detectors, const PairValues& values) {
  std::vector<double> weights;
  weights.reserve(detectors.size());
  for (Index i = 0; i < detectors.size(); ++i)
    weights.push_back(detectors.areas()[i] > 0 ? detectors.areas()[i] / detectors.points()[i].height
                                               : 0);
  double sum = 0;
  for (Index i = 0; i < detectors.size(); ++i)
    sum += weights[i] * std::inner_product(weights.begin(), weights.end(),
                                           values.begin() + i * detectors.size(), 0.0);
  return sum;
}

/// Each copy has the counts of the single scatter.
struct Copies {
  std::array<PairValues, 3> shapes;
  PairValues centres_mm;

  Copies(const CoarseDetectors& detectors, const ScatterTable& single) {
    const auto [sums, moments] = single.moments();
    const double counts = counts_in(detectors, sums);
    centres_mm =
        single.lookup().times > 1 ? blurred(detectors, moments, blurs_rad.back()) : moments;
    for (std::size_t k = 0; k < shapes.size(); ++k) {
      shapes[k] = blurred(detectors, sums, blurs_rad[k]);
      for (std::size_t i = 0; i < sums.size() && k + 1 == shapes.size(); ++i)
        centres_mm[i] = shapes[k][i] > 0 ? centres_mm[i] / shapes[k][i] : 0;
      const double own = counts_in(detectors, shapes[k]);
      for (float& value : shapes[k]) value *= static_cast<float>(own > 0 ? counts / own : 0);
    }
  }
};

}  // namespace

MultipleScatter fit_multiple_scatter(const CoarseDetectors& detectors, const ScatterTable& single,
                                     const PhotonTracker& tracker) {
  const Copies copies(detectors, single);
  std::vector<std::array<double, 3>> densities;
  double singles = 0;
  double squares = 0;
  // These give the multiple scatter to 2%, or where it is rare, to 0.5% of the single.
  constexpr Index batch = 1 << 19;
  for (Index first = 0; densities.size() < 3000 && singles < 15000 && first < 16 * batch;
       first += batch) {
    for (const TrackedPair& pair : tracker.track(1, first, batch)) {
      singles += pair.scatters == 1 ? 1 : 0;
      if (pair.scatters < 2) continue;
      const auto at = [&](const PairValues& values) -> double {
        return ScatterLookup{values.data(), detectors.around(), detectors.along()}.between(
            detectors.crystals()[pair.first], detectors.crystals()[pair.second], 0);
      };
      densities.push_back({at(copies.shapes[0]), at(copies.shapes[1]), at(copies.shapes[2])});
      squares += std::pow(pair.tof_mm - at(copies.centres_mm), 2);
    }
  }
  if (densities.empty() || singles == 0) return {};
  // EM for the weights of a mixture.
  MultipleScatter fit{{1, 1, 1}, std::sqrt(squares / static_cast<double>(densities.size()))};
  for (int round = 0; round < 100; ++round) {
    std::array<double, 3> next{};
    for (const auto& density : densities) {
      const double mean = dot(density, fit.parts);
      for (int k = 0; k < 3 && mean > 0; ++k) next[k] += fit.parts[k] * density[k] / mean / singles;
    }
    fit.parts = next;
  }
  return fit;
}

void add_multiple_scatter(const CoarseDetectors& detectors, const MultipleScatter& multiple,
                          ScatterTable& table) {
  if (multiple.parts == std::array<double, 3>{}) return;
  const Copies copies(detectors, table);
  PairValues amounts(copies.centres_mm.size());
  for (std::size_t i = 0; i < amounts.size(); ++i)
    amounts[i] = static_cast<float>(
        dot(multiple.parts, {copies.shapes[0][i], copies.shapes[1][i], copies.shapes[2][i]}));
  table.add(amounts, copies.centres_mm,
            std::hypot(multiple.tof_sigma_mm, table.lookup().time_mm / std::sqrt(3.0)));
}

}  // namespace recko::pet
