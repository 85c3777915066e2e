#pragma once

#include <optional>

#include "app/run/console.hpp"
#include "core/device/gpu_status.hpp"
#include "core/device/runtime.hpp"
#include "core/parallel/communicator.hpp"
#include "core/parallel/sharing.hpp"

namespace recko {

struct HardwareOptions {
  int threads = 0;  ///< 0 for OMP_NUM_THREADS, or else the rank's share of its node.
  int max_gpus = 1 << 20;
  GpuLimits limits{};
};

/// Shares each node's cores and GPUs among its ranks, and runs Kokkos on this rank's part.
class Hardware {
 public:
  Hardware(const Communicator& world, const HardwareOptions& options);

  /// A line for each rank, the GPUs that were passed over, and warnings.
  void report(Console& console) const;

  /// This rank's part of its GPU's free memory.
  double gpu_bytes() const { return gpu_bytes_; }

  /// What is lacking, or nothing if each node has what its ranks need together. All ranks agree.
  std::string lack_of_memory(double host_bytes, double gpu_bytes) const;

  /// Fails on every rank if anything is, with the advice.
  void require_memory(double host_bytes, double gpu_bytes, const std::string& advice) const;

 private:
  const Communicator& world_;
  std::vector<Offer> offers_;
  std::vector<Allotment> shares_;
  std::vector<std::string> remarks_;
  std::optional<Runtime> runtime_;
  std::string device_ = "CPU";
  double gpu_bytes_ = 0;
};

}  // namespace recko
