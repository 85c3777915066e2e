#pragma once

// PETSIRD's efficiencies of pairs of modules. It is plain data, shared with the file formats.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/base/types.hpp"

namespace recko::pet {

/// A factor for each pair of detection bins, of which a crystal has one for each energy. Pairs of
/// modules that are alike share a block of values.
struct ModulePairs {
  static constexpr Index apart = -1;  ///< For modules that are not in coincidence.
  static constexpr Index plain = -2;  ///< For those whose factors are all 1.

  std::vector<Index> first_crystal;  ///< [module], and the total at the end.
  std::vector<Index> energies;       ///< [module]
  std::vector<float> shares;         ///< [crystal][energy]: of the crystal's efficiency.
  /// [a (a + 1) / 2 + b] for the modules a >= b: where their [bin of a][bin of b] starts.
  std::vector<Index> blocks;
  std::vector<float> values;

  Index modules() const { return std::ssize(energies); }
  Index size_of(Index module) const {
    return (first_crystal[module + 1] - first_crystal[module]) * energies[module];
  }

  bool valid() const {
    if (modules() < 1 || std::ssize(first_crystal) != modules() + 1 || first_crystal[0] != 0 ||
        first_crystal.back() > 1 << 24 || !std::ranges::is_sorted(first_crystal) ||
        std::ranges::min(energies) < 1 || std::ranges::max(energies) > 127 ||
        std::ssize(blocks) != modules() * (modules() + 1) / 2)
      return false;
    const Index* start = blocks.data();
    Index bins = 0;
    for (Index a = 0; a < modules(); ++a) {
      bins += size_of(a);
      for (Index b = 0; b <= a; ++b, ++start) {
        if (*start < plain ||
            (*start >= 0 && *start > std::ssize(values) - size_of(a) * size_of(b)))
          return false;
      }
    }
    const auto is_factor = [](float value) { return value >= 0 && value < 1e30F; };
    return bins == std::ssize(shares) && std::ranges::all_of(values, is_factor) &&
           std::ranges::all_of(shares, is_factor);
  }
};

}  // namespace recko::pet
