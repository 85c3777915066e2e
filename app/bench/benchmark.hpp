#pragma once

#include <functional>

#include "app/bench/table.hpp"
#include "app/run/hardware.hpp"

namespace recko::bench {

struct Network {
  double gb_per_second = 25;  ///< From and to each rank at once.
  double latency_us = 5;
};

struct Setting {
  const Communicator& world;
  const Hardware& hardware;
  bool full;  ///< --size full
  Network network;
};

struct Benchmark {
  const char* name;
  const char* timed;   ///< Completes "the median time of one ...".
  double small_bytes;  ///< The host memory that each size needs.
  double full_bytes;
  bool many_ranks;  ///< Whether it runs under mpirun. All ranks then call `run`.
  void (*run)(const Setting& setting, Table& table);
};

const std::vector<Benchmark>& benchmarks();

/// The median of 3 to 25 calls, as many as fit in about a second.
double median_ms(const std::function<void()>& call);

/// The same for all ranks at once. They start each call together, and the slowest counts.
double median_ms(const Communicator& world, const std::function<void()>& call);

/// Adds the case "read" of `recko bench machine`: one pass over more memory than any cache holds.
/// The table gives the bandwidth of later cases as a share of this one's.
void add_ceiling(Place place, Table& table, const Communicator& world = {});

Benchmark machine_benchmark();

struct Request {
  std::string name;
  std::string size = "small";
  std::string json;
  std::vector<std::string> cases;
  bool host = false;
  Network network;
};

void bench_command(const Communicator& world, const Request& arguments);

}  // namespace recko::bench
