#pragma once

#include "core/nas/dt_graph.hpp"
#include "core/nas/workload.hpp"

namespace recko::nas {

/// Passes arrays through the graph. A rank runs any number of its nodes, or none.
class DataTraffic final : public Workload {
 public:
  DataTraffic(const Problem& problem, const Machine& machine);

  /// Runs the whole graph, and returns the checksum.
  double iterate(int number) override;

  Index bytes_held() const { return spare_.bytes() * (std::ssize(slots_) + 1) + rules_.bytes(); }

 private:
  std::span<double> array_of(int node, int slot) const;
  std::vector<Exchange::Message> messages(const std::vector<FlowSchedule::Transfer>& list) const;
  void compare(const FlowSchedule::Task& task);
  Index sink(const FlowSchedule::Task& task) const;

  Index samples_;
  const Communicator& world_;
  Place place_;
  Exchange exchange_;
  FlowGraph graph_;
  FlowSchedule schedule_;
  Array<double> periods_;
  std::vector<Array<double>> slots_;
  Array<double> spare_;
  Array<std::uint8_t> rules_;
};

}  // namespace recko::nas
