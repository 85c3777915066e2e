#include "core/parallel/sharing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace recko {
namespace {

void share_cores(const std::vector<Offer>& offers, const std::vector<int>& ranks,
                 std::vector<Allotment>& shares) {
  std::map<int, int> claims;
  for (const int rank : ranks) {
    for (const int cpu : offers[rank].cpus) ++claims[cpu];
  }
  // Each rank spreads its threads evenly over its cores; a core with more than one is overloaded.
  std::map<int, double> load;
  for (const int rank : ranks) {
    const Offer& offer = offers[rank];
    double cores = 1e-9;
    for (const int cpu : offer.cpus) cores += 1.0 / claims[cpu];
    shares[rank].threads =
        offer.wanted_threads > 0 ? offer.wanted_threads : std::max(1, static_cast<int>(cores));
    for (const int cpu : offer.cpus) load[cpu] += shares[rank].threads / cores / claims[cpu];
  }
  for (const int rank : ranks) {
    shares[rank].oversubscribed =
        std::ranges::any_of(offers[rank].cpus, [&](int cpu) { return load[cpu] > 1.001; });
  }
}

void share_gpus(const std::vector<Offer>& offers, const std::vector<int>& ranks, int max_gpus,
                std::vector<Allotment>& shares) {
  std::map<std::string, int> users;
  for (const int rank : ranks) {
    int fewest = 0;
    for (const std::string& gpu : offers[rank].gpus) {
      const int count = users.contains(gpu) ? users[gpu] : 0;
      if (count == 0 && std::ssize(users) >= max_gpus) continue;
      if (shares[rank].gpu.empty() || count < fewest)
        std::tie(shares[rank].gpu, fewest) = std::pair(gpu, count);
    }
    if (!shares[rank].gpu.empty()) ++users[shares[rank].gpu];
  }
  for (const int rank : ranks)
    shares[rank].ranks_on_gpu = shares[rank].gpu.empty() ? 0 : users[shares[rank].gpu];
}

}  // namespace

std::vector<Allotment> share_out(const std::vector<Offer>& offers, int max_gpus) {
  std::map<std::string, std::vector<int>> hosts;
  for (int rank = 0; rank < std::ssize(offers); ++rank) hosts[offers[rank].host].push_back(rank);
  std::vector<Allotment> shares(offers.size());
  for (const auto& [host, ranks] : hosts) {
    share_cores(offers, ranks, shares);
    share_gpus(offers, ranks, max_gpus, shares);
  }
  return shares;
}

std::vector<double> weights_from_speeds(const std::vector<double>& speeds) {
  std::vector<std::size_t> order(speeds.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](std::size_t rank) { return speeds[rank]; });
  std::vector<double> weights(speeds.size());
  double fastest = 0;
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    double sum = 0;
    while (end < order.size() && 1.25 * speeds[order[end]] >= speeds[order[first]])
      sum += speeds[order[end++]];
    const double mean = sum / static_cast<double>(end - first);
    if (first == 0) fastest = mean;
    for (std::size_t i = first; i < end; ++i)
      weights[order[i]] = std::round(1000 * mean / fastest) / 1000;
  }
  return weights;
}

}  // namespace recko
