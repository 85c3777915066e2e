#pragma once

#include "core/pet/corrections/correction.hpp"

namespace recko::pet {

/// What a normalisation scan finds of a pair, beyond its two crystals' efficiencies.
struct PairFactors {
  static constexpr std::array names{"radial_factors", "axial_factors", "block_factors"};

  /// The first two go by the distance of the pair's line from the axis, and by that between its
  /// ends along the axis. The third is [module][module], of which only the part with the first
  /// below the second counts. It is one value if the scanner has no modules.
  std::array<std::vector<float>, 3> values;
  std::array<double, 2> steps_mm{1, 1};

  Index modules() const { return std::llround(std::sqrt(static_cast<double>(values[2].size()))); }

  /// A pair's place in each.
  std::array<Index, 3> places_of(const PairLines& lines, Index a, Index b) const {
    const Line line{lines.end(a), lines.end(b)};
    const auto place = [&](int kind, double mm) {
      return std::min<Index>(std::ssize(values[kind]) - 1,
                             static_cast<Index>(mm / steps_mm[kind] + 0.49));
    };
    const auto [low, high] =
        std::minmax(lines.table().crystals[a].module, lines.table().crystals[b].module);
    return {place(0, distance_from_axis(line)), place(1, std::abs(line.to[2] - line.from[2])),
            low >= 0 && high < modules() ? low * modules() + high : 0};
  }

  bool are_all_one() const {
    return std::ranges::all_of(
        values, [](const auto& own) { return std::ranges::count(own, 1.0F) == std::ssize(own); });
  }
};

/// What it is given must outlive it.
class PairFactorTable final : public Correction {
 public:
  PairFactorTable(const PairFactors& factors, const PairLines& lines)
      : factors_(factors), lines_(lines) {}

  double at(Index /*frame*/, const Site& site) const override {
    const auto [radial, axial, blocks] = factors_.places_of(lines_, site.first, site.second);
    return factors_.values[0][radial] * factors_.values[1][axial] * factors_.values[2][blocks];
  }

 private:
  const PairFactors& factors_;
  const PairLines& lines_;
};

}  // namespace recko::pet
