#include "app/bench/benchmark.hpp"

#include <algorithm>

#include "core/base/timing.hpp"
#include "core/device/array.hpp"
#include "core/device/bandwidth.hpp"

namespace recko::bench {

double median_ms(const std::function<void()>& call) {
  std::vector<double> times;
  const Stopwatch whole;
  while (times.size() < 3 || (times.size() < 25 && whole.seconds() < 0.8)) {
    const Stopwatch watch;
    call();
    times.push_back(1e3 * watch.seconds());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

void add_ceiling(Place place, Table& table) {
  const bool on_gpu = place == Place::device && gpu_in_use();
  Array<std::byte> bytes(memory_of(place), "bench::ceiling", Index{1} << (on_gpu ? 32 : 30));
  bytes.zero();
  table.wants("read");
  const auto size = static_cast<double>(bytes.size());
  table.add({.name = "read",
             .ms = median_ms([&] { read_in_parallel(place, bytes.span()); }),
             .bytes_moved = size,
             .bytes_held = size});
}

}  // namespace recko::bench
