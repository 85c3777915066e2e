#include "app/bench/pet_bench.hpp"
#include "app/commands.hpp"
#include "app/hardware.hpp"
#include "io/memory.hpp"
#include "io/recko_file.hpp"

namespace recko {

void bench_command(const BenchArguments& arguments) {
  const bool full = arguments.size == "full";
  if (!arguments.json.empty()) io::require_writable(arguments.json);
  // The peer holds the matrix and its transpose at once.
  const bool stored = arguments.name == "pet";
  io::require_memory(!full    ? 2.5e9
                     : stored ? 27e9
                              : 5e9,
                     fmt::format("recko bench {} --size {}", arguments.name, arguments.size));
  const Communicator alone;
  HardwareOptions options;
  if (arguments.host) options.max_gpus = 0;
  const Hardware hardware(alone, options);
  Console console(true);
  console.say("recko {} with Kokkos {}: the median time of one {}", io::program_version(),
              kokkos_version(), stored ? "iteration" : "projection or pass");
  hardware.report(console);

  bench::Table table(arguments.cases);
  stored ? bench::run_pet_bench(full, table) : bench::run_matrix_free_bench(full, table);
  if (!arguments.json.empty()) {
    io::Outputs outputs;
    const std::string device =
        fmt::format("{}, GPU {}, {} threads", backend_name(), gpu_name(), host_threads());
    io::OutputFile(outputs.add(arguments.json)).write(table.to_json(arguments.size, device));
    outputs.commit();
  }
  table.check();
}

}  // namespace recko
