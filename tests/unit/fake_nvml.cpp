// Stands in for NVML, with a busy GPU, an idle one that does not report its temperature, and a MIG
// slice of the first.

#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace {

struct Gpu {
  std::string_view address;
  unsigned temperature;
  std::array<std::uint64_t, 3> memory;
  std::array<unsigned, 2> busy;
};

constexpr std::array<Gpu, 3> gpus{
    {{"0000:0A:00.0", 85, {8000000000, 1000000000, 7000000000}, {90, 40}},
     {"0000:0B:00.0", 0, {8000000000, 8000000000, 0}, {0, 0}},
     {"MIG-00010203-0405-0607-0809-0a0b0c0d0e0f", 0, {2000000000, 500000000, 1500000000}, {0, 0}}}};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): these are NVML's names
extern "C" {

int nvmlInit_v2() { return 0; }
int nvmlShutdown() { return 0; }

int nvmlDeviceGetHandleByPciBusId_v2(const char* address, const Gpu** device) {
  *device = gpus[0].address == address ? gpus.data() : &gpus[1];
  return (*device)->address == address ? 0 : 6;
}

int nvmlDeviceGetHandleByUUID(const char* uuid, const Gpu** device) {
  *device = &gpus[2];
  return gpus[2].address == uuid ? 0 : 6;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(const Gpu* /*slice*/, const Gpu** board) {
  *board = gpus.data();
  return 0;
}

int nvmlDeviceGetTemperature(const Gpu* gpu, int /*sensor*/, unsigned* degrees) {
  *degrees = gpu->temperature;
  return gpu->temperature > 0 ? 0 : 3;
}

int nvmlDeviceGetMemoryInfo(const Gpu* gpu, void* memory) {
  std::memcpy(memory, gpu->memory.data(), sizeof(gpu->memory));
  return 0;
}

int nvmlDeviceGetUtilizationRates(const Gpu* gpu, void* rates) {
  std::memcpy(rates, gpu->busy.data(), sizeof(gpu->busy));
  return 0;
}
}
// NOLINTEND(readability-identifier-naming)
