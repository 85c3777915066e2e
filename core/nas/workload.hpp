#pragma once

#include <memory>

#include "core/nas/problem.hpp"
#include "core/parallel/exchange.hpp"

namespace recko::nas {

struct Machine {
  const Communicator& world;
  Place place;
  bool gpu_aware_mpi = false;
};

/// The most that one rank needs.
struct Footprint {
  double host_bytes;
  double device_bytes;  ///< In the machine's place.
  double staged_bytes;  ///< Messages in flight, which a GPU passes through the host.
};

/// One benchmark with its data, warmed up where the specification says so.
/// All ranks call everything but state() together.
class Workload {
 public:
  virtual ~Workload() = default;

  /// The timed work of iteration `number`, from 1. Returns the value so far.
  virtual double iterate(int number) = 0;

  /// What the log shows after the value.
  virtual std::string remark() const { return ""; }

  /// Untimed checks after the last iteration. Returns what is wrong, if anything is.
  virtual std::string inspect() { return ""; }

  /// What the next iteration depends on, whatever the ranks.
  virtual std::vector<double> state() const { return {}; }
  virtual void resume(int /*iterations_done*/, std::span<const double> /*state*/) {}
};

/// How a benchmark describes itself in the customary report.
struct Description {
  std::string size;
  const char* value_name;
  const char* operation_type;
  double mega_operations;  ///< Of the whole run.
  Index state_size;
};

Description describe(const Problem& problem);
Footprint footprint(const Problem& problem, const Communicator& world);
std::unique_ptr<Workload> make_workload(const Problem& problem, const Machine& machine);

}  // namespace recko::nas
