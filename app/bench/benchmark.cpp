#include "app/bench/benchmark.hpp"

#include <algorithm>

#include "core/base/timing.hpp"

namespace recko::bench {

double median_ms(const std::function<void()>& call) { return median_ms({}, call); }

double median_ms(const Communicator& world, const std::function<void()>& call) {
  std::vector<double> times;
  double total = 0;
  world.max(0);
  while (times.size() < 3 || (times.size() < 25 && total < 800)) {
    const Stopwatch watch;
    call();
    times.push_back(std::ranges::max(world.gather(1e3 * watch.seconds())));
    total += times.back();
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace recko::bench
