#pragma once

// Kokkos aliases, and every difference between its versions 3.4 and 4.x.

#include <Kokkos_Core.hpp>

#include "core/device/runtime.hpp"

#if defined(KOKKOS_ENABLE_CUDA) && KOKKOS_VERSION < 40000
#error "GPU builds need Kokkos 4 or later"
#endif

namespace recko {

using DeviceSpace = Kokkos::DefaultExecutionSpace;
using HostSpace = Kokkos::DefaultHostExecutionSpace;

inline constexpr bool device_is_gpu = !std::is_same_v<DeviceSpace, HostSpace>;

#if defined(KOKKOS_ENABLE_CUDA)
using PinnedMemory = Kokkos::CudaHostPinnedSpace;
#else
using PinnedMemory = Kokkos::HostSpace;
#endif

/// A view of memory that an Array owns, wherever that is. Debug builds check its bounds.
template <class T>
using Vector = Kokkos::View<T*, Kokkos::LayoutRight, Kokkos::AnonymousSpace>;

template <class T>
Vector<T> view(std::span<T> values) {
  return Vector<T>(values.data(), values.size());
}

template <class Space, class... Traits>
using Range = Kokkos::RangePolicy<Space, Kokkos::IndexType<Index>, Traits...>;

/// Calls body(i) for i in [0, n), where the data are. On a GPU it returns before the work is done.
template <class Body>
void parallel_for(Place place, const char* label, Index n, const Body& body) {
  if (place == Place::device) return Kokkos::parallel_for(label, Range<DeviceSpace>(0, n), body);
  Kokkos::parallel_for(label, Range<HostSpace>(0, n), body);
}

/// As Kokkos::parallel_reduce, where the data are.
template <class Body, class... Results>
void parallel_reduce(Place place, const char* label, Index n, const Body& body,
                     Results&... results) {
  if (place == Place::device)
    return Kokkos::parallel_reduce(label, Range<DeviceSpace>(0, n), body, results...);
  Kokkos::parallel_reduce(label, Range<HostSpace>(0, n), body, results...);
}

/// Returns what body(i, sum) adds up for i in [0, n).
template <class Sum, class Body>
Sum parallel_sum(Place place, const char* label, Index n, const Body& body) {
  Sum sum{};
  parallel_reduce(place, label, n, body, sum);
  return sum;
}

/// The nearest to a value that is not negative. Sums of these do not depend on their order.
/// Kokkos adds this type atomically in one instruction, but `unsigned long long` in a loop.
KOKKOS_INLINE_FUNCTION std::uint64_t whole_number(float value) {
  return static_cast<std::uint64_t>(rintf(value));
}

/// Starts Kokkos. A negative `gpu` leaves every GPU untouched; 0 threads is OpenMP's choice.
inline void initialize_kokkos(int threads, [[maybe_unused]] int gpu) {
#if KOKKOS_VERSION >= 30700
  Kokkos::InitializationSettings settings;
  settings.set_disable_warnings(true);
  if (threads > 0) settings.set_num_threads(threads);
  if (device_is_gpu && gpu < 0) {
    Kokkos::Impl::pre_initialize(settings);
    HostSpace::impl_initialize(settings);
    Kokkos::Impl::post_initialize(settings);
    return;
  }
  if (device_is_gpu) settings.set_device_id(gpu);
#else
  Kokkos::InitArguments settings;
  settings.disable_warnings = true;
  if (threads > 0) settings.num_threads = threads;
#endif
  Kokkos::initialize(settings);
}

inline void finalize_kokkos([[maybe_unused]] bool host_only) {
#if KOKKOS_VERSION >= 30700
  if (device_is_gpu && host_only) {
    Kokkos::Impl::pre_finalize();
    HostSpace::impl_finalize();
    Kokkos::Impl::post_finalize();
    return;
  }
#endif
  Kokkos::finalize();
}

}  // namespace recko
