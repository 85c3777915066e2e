#include "core/device/gpu_status.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <memory>

namespace recko {
namespace {

/// Calls a function of NVML by name, and says whether it succeeded. All of them return 0 then.
template <class... Args>
bool call(void* library, const char* name, Args... args) {
  const auto function = reinterpret_cast<int (*)(Args...)>(dlsym(library, name));
  return function != nullptr && function(args...) == 0;
}

}  // namespace

std::string gpu_identity(const std::string& product, const std::string& address,
                         std::span<const std::byte> uuid) {
  if (product.find(" MIG ") == std::string::npos) return address;
  std::string name = "MIG";
  for (std::size_t i = 0; i < uuid.size(); ++i) {
    const bool starts_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
    name += fmt::format("{}{:02x}", starts_group ? "-" : "", static_cast<unsigned>(uuid[i]));
  }
  return name;
}

std::optional<GpuStatus> read_gpu_status(const std::string& identity, const char* library) {
  const std::unique_ptr<void, int (*)(void*)> loaded(dlopen(library, RTLD_NOW | RTLD_NODELETE),
                                                     dlclose);
  void* nvml = loaded.get();
  if (nvml == nullptr || !call(nvml, "nvmlInit_v2")) return std::nullopt;
  std::optional<GpuStatus> result;
  void* device = nullptr;
  const bool is_slice = identity.starts_with("MIG-");
  if (call(nvml, is_slice ? "nvmlDeviceGetHandleByUUID" : "nvmlDeviceGetHandleByPciBusId_v2",
           identity.c_str(), &device)) {
    void* board = device;  // A slice has memory of its own, but no temperature.
    if (is_slice) call(nvml, "nvmlDeviceGetDeviceHandleFromMigDeviceHandle", device, &board);
    GpuStatus& status = result.emplace();
    std::array<char, 96> name{};
    if (call(nvml, "nvmlDeviceGetName", device, name.data(), unsigned{name.size()}))
      status.name = name.data();
    unsigned degrees = 0;
    if (call(nvml, "nvmlDeviceGetTemperature", board, 0, &degrees)) status.temperature_c = degrees;
    std::array<std::uint64_t, 3> memory{};  // Total, free and used.
    if (call(nvml, "nvmlDeviceGetMemoryInfo", device, static_cast<void*>(&memory))) {
      status.free_mb = static_cast<double>(memory[1]) / 1e6;
    }
    std::array<unsigned, 2> busy{};
    if (call(nvml, "nvmlDeviceGetUtilizationRates", device, static_cast<void*>(&busy))) {
      status.busy_percent = busy[0];
      status.memory_busy_percent = busy[1];
    }
  }
  call(nvml, "nvmlShutdown");
  return result;
}

std::optional<std::string> objection(const std::optional<GpuStatus>& status,
                                     const GpuLimits& limits) {
  struct Rule {
    const char* key;
    std::optional<double> limit;
    std::optional<double> value;
    const char* measure;
    double sign;
  };
  const GpuStatus known = status.value_or(GpuStatus{});
  const std::array<Rule, 4> rules{{
      {"max_temp_allowed", limits.max_temperature_c, known.temperature_c, "temperature in C", 1},
      {"min_free_mem_req", limits.min_free_mb, known.free_mb, "free memory in MB", -1},
      {"max_mem_util_allowed", limits.max_memory_busy_percent, known.memory_busy_percent,
       "memory utilisation in %", 1},
      {"max_gpu_util_allowed", limits.max_busy_percent, known.busy_percent, "utilisation in %", 1},
  }};
  for (const Rule& rule : rules) {
    if (!rule.limit) continue;
    if (!rule.value)
      return fmt::format("NVML does not give its {}, which devices.{} needs", rule.measure,
                         rule.key);
    if (rule.sign * *rule.value > rule.sign * *rule.limit) {
      return fmt::format("its {} is {:.0f}, and devices.{} is {:g}", rule.measure, *rule.value,
                         rule.key, *rule.limit);
    }
  }
  return std::nullopt;
}

}  // namespace recko
