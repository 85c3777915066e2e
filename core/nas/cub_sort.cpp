#include "core/nas/cub_sort.hpp"

#include <cub/device/device_radix_sort.cuh>

#include "core/base/status.hpp"

namespace recko::nas {

void cub_sort(ConstKeys keys, int bits, Keys sorted, Array<std::byte>& work) {
  std::size_t bytes = 0;
  const auto sort = [&](void* room) {
    const cudaError_t error = cub::DeviceRadixSort::SortKeys(
        room, bytes, keys.data(), sorted.data(), static_cast<int>(keys.size()), 0, bits,
        static_cast<cudaStream_t>(gpu_stream()));
    if (error != cudaSuccess)
      throw Error(Status::internal, std::string("CUB: ") + cudaGetErrorString(error));
  };
  sort(nullptr);
  work.make_room(Memory::device, "nas::cub::work", static_cast<Index>(bytes));
  sort(work.data());
}

}  // namespace recko::nas
