#include "app/bench/benchmark.hpp"

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/sampling.hpp"
#include "core/base/timing.hpp"
#include "io/files/memory.hpp"
#include "io/hdf5/recko_file.hpp"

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
  return median_of(times);
}

void bench_command(const Communicator& world, const Request& arguments) {
  const Benchmark& benchmark = *std::ranges::find(benchmarks(), arguments.name, &Benchmark::name);
  if (world.size() > 1 && !benchmark.many_ranks)
    fail(Status::usage, "recko bench {} runs on one rank", arguments.name);
  const bool full = arguments.size == "full";
  const bool writes = !arguments.json.empty() && world.is_root();
  std::optional<io::Claim> claim;
  if (writes) {
    io::require_writable(arguments.json);
    claim.emplace(arguments.json);
  }
  io::require_memory(full ? benchmark.full_bytes : benchmark.small_bytes,
                     fmt::format("recko bench {} --size {}", arguments.name, arguments.size));
  HardwareOptions options;
  if (arguments.host) options.max_gpus = 0;
  const Hardware hardware(world, options);
  Console console(world.is_root());
  console.say("recko {} with Kokkos {}: the median time of one {}", io::program_version(),
              kokkos_version(), benchmark.timed);
  hardware.report(console);

  Table table(arguments.cases, world.is_root());
  benchmark.run({world, hardware, full, arguments.network}, table);
  if (writes) {
    io::Outputs outputs;
    const std::string device =
        fmt::format("{}, GPU {}, {} threads", backend_name(), gpu_name(), host_threads());
    io::OutputFile(outputs.add(arguments.json)).write(table.to_json(arguments.size, device));
    outputs.commit();
  }
  table.check();
}

}  // namespace recko::bench
