#pragma once

#include <string>
#include <vector>

namespace recko {

/// What a rank could use.
struct Offer {
  std::string host;
  std::vector<int> cpus;
  std::vector<std::string> gpus;  ///< PCI addresses, in the rank's own order.
  int wanted_threads = 0;         ///< 0 for its share of the cores.
};

/// What a rank gets.
struct Allotment {
  int threads = 1;
  std::string gpu;  ///< Empty for none.
  int ranks_on_gpu = 0;
  bool oversubscribed = false;
};

/// Shares out each host's cores and GPUs among its ranks. A host uses at most `max_gpus`, and ranks
/// double up on a GPU only when there is no free one.
std::vector<Allotment> share_out(const std::vector<Offer>& offers, int max_gpus);

/// Turns measured speeds into weights. Speeds within a quarter of each other get exactly the same
/// weight, so that noise in the timing does not change the split.
std::vector<double> weights_from_speeds(const std::vector<double>& speeds);

}  // namespace recko
