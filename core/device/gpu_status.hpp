#pragma once

#include <optional>
#include <span>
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

/// The name that tells a GPU from all others on its host, and that NVML knows too, although it
/// numbers GPUs differently: its PCI address. MIG slices share that, so theirs is "MIG-" and a
/// UUID.
std::string gpu_identity(const std::string& product, const std::string& address,
                         std::span<const std::byte> uuid);

/// Asks NVML, which is loaded at run time. Nothing if it cannot answer.
std::optional<GpuStatus> read_gpu_status(const std::string& identity,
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
