#include "core/parallel/partition.hpp"

#include <numeric>

namespace recko {

std::vector<Index> partition(std::span<const float> costs, std::span<const double> weights) {
  const double total_cost = std::accumulate(costs.begin(), costs.end(), 0.0);
  const double total_weight = std::accumulate(weights.begin(), weights.end(), 0.0);
  std::vector<Index> cuts{0};
  Index at = 0;
  double cost = 0;
  double weight = 0;
  for (const double next : weights) {
    weight += next;
    const double target = total_cost * (weight / total_weight);
    const bool takes_the_rest = weight >= total_weight;
    // An item goes to the range that holds its middle.
    while (at < std::ssize(costs) && (takes_the_rest || cost + costs[at] / 2 < target)) {
      cost += costs[at++];
    }
    cuts.push_back(at);
  }
  return cuts;
}

std::vector<Index> partition(std::span<const float> costs, int parts) {
  return partition(costs, std::vector<double>(parts, 1.0));
}

}  // namespace recko
