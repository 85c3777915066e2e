#include "core/pet/corrections/ring_pairs.hpp"

namespace recko::pet {

RingPairs::RingPairs(const SinogramLines& lines) : lines_(lines) {
  const Sinogram& g = lines.sinogram();
  Index rings = g.rings;
  for (const auto& [low, high, count] : g.segments)
    rings = g.rings > 0 ? rings : std::max(rings, low == high ? count : (count + 1) / 2);
  for (const auto& [low, high, count] : g.segments) {
    auto& planes = pairs_.emplace_back(count, 1);
    for (Index axial = 0; axial < count && low < high; ++axial) {
      // Rings that differ by d, and whose numbers add up to this, have the same parity as d.
      const Index sum = axial + rings - 1 - (count - 1) / 2;
      const Index widest = std::min(sum, 2 * (rings - 1) - sum);
      const Index first = std::max(low, -widest);
      const Index last = std::min(high, widest);
      const Index found = (last - first - modulo(first - sum, 2)) / 2 + 1;
      planes[axial] = static_cast<double>(std::max<Index>(1, found));
    }
  }
}

double RingPairs::at(Index /*frame*/, const Site& site) const {
  const SinogramLines::Bin bin = lines_.bin(site.bin);
  return pairs_[bin.segment][bin.axial];
}

bool RingPairs::are_merged() const {
  return std::ranges::any_of(pairs_, [](auto& planes) { return std::ranges::max(planes) > 1; });
}

/// It fits the bends in the logarithm of the planes' counts, which a smooth object does not have,
/// to those of the number of pairs. The slope is 1 for sums, and 0 for means.
std::optional<bool> RingPairs::show_in(const Measurement& data) const {
  const Index width = lines_.sinogram().tangential_positions;
  std::vector<std::vector<std::array<double, 2>>> sums;  // Of true counts, and of factors.
  sums.reserve(pairs_.size());
  for (const auto& planes : pairs_) sums.emplace_back(planes.size());
  for (Index first = 0; first < lines_.rows(); first += width) {
    const SinogramLines::Bin bin = lines_.bin(first);
    auto& [counts, factors] = sums[bin.segment][bin.axial];
    for (Index frame = 0; frame < data.counts.frames; ++frame) {
      for (Index row = first; row < first + width; ++row) {
        counts += data.counts.at(frame, row, 0) - data.background(frame, row);
        factors += data.factor(frame, row);
      }
    }
  }
  double product = 0;
  double square = 0;
  for (std::size_t segment = 0; segment < sums.size(); ++segment) {
    for (std::size_t i = 1; i + 1 < sums[segment].size(); ++i) {
      const auto three = std::span(sums[segment]).subspan(i - 1, 3);
      const double weight = std::min({three[0][0], three[1][0], three[2][0]});
      if (weight <= 0 || std::min({three[0][1], three[1][1], three[2][1]}) <= 0) continue;
      const auto bend = [](const auto& at) { return std::log(at(0) * at(2) / (at(1) * at(1))); };
      const double of_pairs = bend([&](int k) { return pairs_[segment][i - 1 + k]; });
      product += weight * of_pairs * bend([&](int k) { return three[k][0] / three[k][1]; });
      square += weight * of_pairs * of_pairs;
    }
  }
  return square > 0 ? std::optional(product > square / 2) : std::nullopt;
}

}  // namespace recko::pet
