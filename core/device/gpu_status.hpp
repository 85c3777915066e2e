#pragma once

#include <optional>
#include <string>
#include <vector>

namespace recko {

/// What NVML says of a GPU. Some cards do not report everything.
struct GpuStatus {
  std::string name = "GPU";
  std::optional<double> temperature_c;
  std::optional<double> free_mb;
  std::optional<double> memory_busy_percent;
  std::optional<double> busy_percent;
};

/// Asks NVML, which is loaded at run time, about the GPU at a PCI address. Addresses are the one
/// name that CUDA and NVML share: they number GPUs differently. Nothing if NVML cannot answer.
std::optional<GpuStatus> read_gpu_status(const std::string& bus_id,
                                         const char* library = "libnvidia-ml.so.1");

struct GpuLimits {
  std::optional<double> max_temperature_c;
  std::optional<double> min_free_mb;
  std::optional<double> max_memory_busy_percent;
  std::optional<double> max_busy_percent;
};

/// Why a GPU must be passed over, or nothing. A limit that cannot be checked is not met.
std::optional<std::string> objection(const std::optional<GpuStatus>& status,
                                     const GpuLimits& limits);

}  // namespace recko
