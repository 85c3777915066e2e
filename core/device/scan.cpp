#include "core/device/scan.hpp"

#include "core/device/kokkos.hpp"

namespace recko {

void exclusive_scan(Place place, std::uint32_t start, std::span<std::uint32_t> values) {
  // A GPU's threads meet at barriers after each item, so an item is several values.
  constexpr Index stretch = 8;
  const auto value = view(values);
  const Index size = std::ssize(values);
  const auto body = KOKKOS_LAMBDA(Index item, std::uint32_t& sum, bool last_pass) {
    const Index end = (item + 1) * stretch < size ? (item + 1) * stretch : size;
    for (Index i = item * stretch; i < end; ++i) {
      const std::uint32_t own = value(i);
      if (last_pass) value(i) = start + sum;
      sum += own;
    }
  };
  const Index items = divide_up(size, stretch);
  if (items == 0) return;
  if (place == Place::device)
    return Kokkos::parallel_scan("device::scan", Range<DeviceSpace>(0, items), body);
  Kokkos::parallel_scan("device::scan", Range<HostSpace>(0, items), body);
}

}  // namespace recko
