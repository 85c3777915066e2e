#include <functional>
#include <numbers>

#include "core/base/sampling.hpp"
#include "core/device/random.hpp"
#include "core/pet/data/end_touches.hpp"
#include "core/pet/data/survey.hpp"

namespace recko::pet {
namespace {

constexpr Index most_events_sampled = 500000;
constexpr Index most_pairs_sampled = 100000;

constexpr double counts_beyond_a_limit = 200;  // That must be missing.

struct Pair {
  Index a;
  Index b;
  double counts;
};

/// Its counts are scaled to stand for all.
std::vector<Pair> sample_of(const Events& events, const PairLines& lines) {
  const Index stride = divide_up(events.size(), most_events_sampled);
  std::vector<Pair> sample;
  for (Index first = 0; first < events.size(); first += stride) {
    const Index i = one_of_stretch(first, stride, events.size());
    if (events.count(i) > 0 && lines.in_coincidence(events.first[i], events.second[i]))
      sample.push_back(
          {events.first[i], events.second[i], static_cast<double>(stride) * events.count(i)});
  }
  return sample;
}

std::vector<Pair> live_pairs(const PairLines& lines, std::span<const float> efficiencies) {
  const auto is_live = [&](Index i) { return efficiencies.empty() || efficiencies[i] > 0; };
  const bool takes_all = lines.rows() <= 4 * most_pairs_sampled;
  std::vector<Pair> pairs;
  Random random(11, 0);
  for (Index i = 0; i < std::min(lines.rows(), 40 * most_pairs_sampled); ++i) {
    const auto [a, b] = lines.pair(takes_all ? i : static_cast<Index>(random.below(lines.rows())));
    if (a < b && is_live(a) && is_live(b) && lines.in_coincidence(a, b)) pairs.push_back({a, b, 0});
    if (!takes_all && std::ssize(pairs) == most_pairs_sampled) break;
  }
  return pairs;
}

/// Something that the electronics may put an upper limit on.
struct Measure {
  std::function<double(Index, Index)> of;
  double tolerance;
  /// The counts of a pair may fall to this part, from one band of pairs to the last. Towards the
  /// rim of an object they fall further.
  double taper;
  bool is_axial;
};

/// A value between the largest that has counts and the next, if there is a sharp edge.
std::optional<double> edge_of(const Measure& measure, const Events& events, const PairLines& lines,
                              std::span<const Pair> sample, std::span<const Pair> pairs) {
  std::vector<double> values(pairs.size());
  std::ranges::transform(pairs, values.begin(), [&](auto& p) { return measure.of(p.a, p.b); });
  std::ranges::sort(values);
  const auto above = [&](double value) {
    return std::ranges::upper_bound(values, value + measure.tolerance) - values.begin();
  };
  const auto is_sharp = [&](double largest) {
    // Bands of at least a fiftieth of the pairs lie within the edge, with like pairs together.
    std::array<Index, 4> cuts{above(largest)};
    if (cuts[0] == 0 || cuts[0] == std::ssize(values)) return false;
    for (int k = 1; k < 4; ++k) {
      const Index next = std::max<Index>(0, cuts[k - 1] - 1 - std::ssize(values) / 50);
      cuts[k] = above(values[next] - 2 * measure.tolerance);
    }
    const EndTouches ends(lines);
    std::array<double, 3> counts{};
    std::array<double, 3> touches{};
    for (const auto& [a, b, weight] : sample) {
      const double value = measure.of(a, b) + measure.tolerance;
      if (value >= values[cuts[3]])
        counts[value >= values[cuts[1]] ? 0 : value >= values[cuts[2]] ? 1 : 2] += weight;
      if (value < largest) continue;
      for (int k = 0; k < 2; ++k) touches[k] += weight * (ends.of(a)[k] + ends.of(b)[k]);
      touches[2] += weight;
    }
    const auto rate = [&](int k) { return counts[k] / static_cast<double>(cuts[k] - cuts[k + 1]); };
    const Index beyond = std::min(std::ssize(values) - cuts[0], cuts[0] - cuts[1]);
    return rate(0) * static_cast<double>(beyond) >= counts_beyond_a_limit &&
           (cuts[1] > 0 ? rate(0) >= measure.taper * rate(1) : measure.is_axial) &&
           (cuts[2] == 0 || rate(0) >= measure.taper * measure.taper * rate(2)) &&
           !(measure.is_axial && ends.explain(touches));
  };
  double largest = -std::numeric_limits<double>::infinity();
  for (const Pair& pair : sample) largest = std::max(largest, measure.of(pair.a, pair.b));
  if (!is_sharp(largest)) return std::nullopt;
  for (Index i = 0; i < events.size(); ++i) {
    const double value = measure.of(events.first[i], events.second[i]);
    if (value > largest && events.count(i) > 0 &&
        lines.in_coincidence(events.first[i], events.second[i]))
      largest = value;
  }
  if (!is_sharp(largest)) return std::nullopt;
  return (largest + values[above(largest)]) / 2;
}

}  // namespace

CrystalTable with_limits_of(const Events& events, const PairLines& lines,
                            std::span<const float> efficiencies) {
  CrystalTable table = lines.table();
  const std::vector<Pair> sample = sample_of(events, lines);
  std::vector<Pair> pairs = live_pairs(lines, efficiencies);
  // Each limit that is found leaves fewer pairs for the next to explain.
  const auto limit = [&](const Measure& measure) {
    const auto edge = sample.empty() || pairs.empty()
                          ? std::nullopt
                          : edge_of(measure, events, lines, sample, pairs);
    if (edge) std::erase_if(pairs, [&](const Pair& p) { return measure.of(p.a, p.b) > *edge; });
    return edge;
  };
  const auto rings = [&](Index a, Index b) {
    return static_cast<double>(std::abs(lines.ring(a) - lines.ring(b)));
  };
  const auto along = [&](Index a, Index b) { return std::abs(lines.level(a) - lines.level(b)); };
  const auto modules = [&](Index a, Index b) {
    return -static_cast<double>(lines.modules_apart(a, b));
  };
  const auto angle = [&](Index a, Index b) {
    return -std::acos(std::clamp(lines.cosine_around(a, b), -1.0, 1.0)) * 180 / std::numbers::pi;
  };
  if (const auto edge = limit({rings, 0.1, 0.5, true}))
    table.max_ring_difference = static_cast<Index>(*edge);
  if (const auto edge = limit({along, lines.axial_spacing_mm(0) / 20, 0.5, true}))
    table.max_axial_mm = *edge;
  if (const auto edge = limit({modules, 0.1, 0.75, false}))
    table.min_module_distance = static_cast<Index>(std::ceil(-*edge));
  if (const auto edge = limit({angle, 0.02, 0.75, false})) table.min_angle_deg = -*edge;
  return table;
}

}  // namespace recko::pet
