#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "core/base/hash.hpp"
#include "core/base/types.hpp"

namespace recko {

/// A SplitMix64 sequence named by a seed and a global index, so that draws do not depend on which
/// rank or thread makes them.
class Random {
 public:
  constexpr Random(std::uint64_t seed, std::uint64_t index)
      : state_(scramble(scramble(seed + step) ^ index)) {}

  constexpr std::uint64_t bits() { return scramble(state_ += step); }

  /// Uniform in (0, 1): the middle of one of 2^52 cells, which a double holds exactly.
  constexpr double uniform() { return (static_cast<double>(bits() >> 12U) + 0.5) * 0x1p-52; }

  /// Uniform in [0, n), for n far below 2^64.
  std::uint64_t below(std::uint64_t n) { return bits() % n; }

  /// Unlike std::shuffle, it gives the same order with every library.
  template <class List>
  void shuffle(List& list) {
    for (std::size_t i = 1; i < list.size(); ++i) std::swap(list[i], list[below(i + 1)]);
  }

  /// Lays the items' weights end to end, and draws one item from each stretch of `stride`.
  template <class WeightOf>
  std::vector<Index> stratified(Index items, const WeightOf& weight_of, double stride) {
    std::vector<Index> drawn;
    double sum = 0;
    double next = uniform() * stride;
    for (Index item = 0; item < items; ++item) {
      for (sum += static_cast<double>(weight_of(item)); next < sum;) {
        drawn.push_back(item);
        next = (static_cast<double>(drawn.size()) + uniform()) * stride;
      }
    }
    return drawn;
  }

  /// A standard normal variate, by the Box-Muller transform.
  double normal();

  /// A Poisson variate, by inverting the distribution from its mode. A tiny change of the mean
  /// therefore changes few draws, and those by little.
  double poisson(double mean);

 private:
  static constexpr std::uint64_t step = 0x9e3779b97f4a7c15U;  // 2^64 / golden ratio
  std::uint64_t state_;
};

}  // namespace recko
