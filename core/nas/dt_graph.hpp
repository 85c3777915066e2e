#pragma once

#include <vector>

#include "core/nas/problem.hpp"

namespace recko::nas {

/// DT's graph. The first layer holds the sources and the last the sinks; the other nodes compare.
/// Inputs come from the layer before.
struct FlowGraph {
  struct Node {
    std::vector<int> inputs;
    Index length = 0;  ///< Of the array that it sends.
  };

  explicit FlowGraph(const Problem& problem);

  int layers() const { return static_cast<int>(layer_starts.size()) - 1; }
  Index arcs() const;
  Index longest() const;

  /// Each layer is spread over the ranks in blocks, so that most arcs of a tree stay within one.
  int owner(int node, int ranks) const;

  std::vector<Node> nodes;
  std::vector<int> layer_starts{0};
};

/// What one rank does, layer by layer. Arrays lie in numbered slots, which are used again as soon
/// as their last reader is done.
struct FlowSchedule {
  struct Transfer {
    int node;  ///< Whose array it is. It goes to a rank once, however many nodes there need it.
    int rank;
    int slot;
  };

  struct Task {
    int node;
    std::vector<int> input_slots;
    int slot = -1;  ///< None for a sink.
  };

  struct Layer {
    std::vector<Transfer> sends;
    std::vector<Transfer> receives;
    std::vector<Task> tasks;
  };

  FlowSchedule(const FlowGraph& graph, int rank, int ranks);

  /// The most sends and receives of any layer.
  int most_messages() const;

  std::vector<Layer> layers;
  int slots = 0;
};

}  // namespace recko::nas
