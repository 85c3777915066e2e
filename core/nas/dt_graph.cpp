#include "core/nas/dt_graph.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

namespace recko::nas {
namespace {

/// g^e mod m as the reference program finds it. Products wrap to 32 bits, and the official results
/// depend on that.
std::int32_t wrapping_power(std::int32_t g, int e, std::int32_t m) {
  const auto times = [m](std::int32_t x, std::int32_t y) {
    return static_cast<std::int32_t>(static_cast<std::uint32_t>(x) *
                                     static_cast<std::uint32_t>(y)) %
           m;
  };
  std::int32_t r = 1;
  while (e > 1) {
    if (e % 2 == 0) {
      g = times(g, g);
      e /= 2;
    } else {
      r = times(r, g);
      e -= 1;
    }
  }
  return times(r, g);
}

Index source_length(const Problem& problem, int node) {
  constexpr std::uint64_t modulus = std::uint64_t{1} << Stream::bits;
  const DtSize size = problem.dt();
  const int odd = 2 * node + 1;
  const auto g = static_cast<std::int32_t>(83 * (modulus / (problem.seed * odd % modulus)));
  const auto m = static_cast<std::int32_t>(2 * size.deviation);
  return 4 * (size.samples - size.deviation + std::abs(wrapping_power(g, odd, m)));
}

/// The sizes of the black hole's layers.
std::vector<int> funnel(int width) {
  std::vector<int> sizes{width};
  while (sizes.back() > 1) sizes.push_back((sizes.back() + 3) / 4);
  return sizes;
}

/// The inputs of node i of a layer, counted within the layer before.
std::vector<int> inputs_within(Graph graph, const std::vector<int>& sizes, int layer, int i) {
  if (graph == Graph::sh) return {i & ~(1 << (layer - 1)), i | (1 << (layer - 1))};
  // The white hole numbers the black hole's nodes backwards.
  if (graph == Graph::wh) return {sizes[layer - 1] - 1 - (sizes[layer] - 1 - i) / 4};
  std::vector<int> inputs;
  for (int j = 4 * i; j < std::min(4 * i + 4, sizes[layer - 1]); ++j) inputs.push_back(j);
  return inputs;
}

}  // namespace

FlowGraph::FlowGraph(const Problem& problem) {
  const DtSize size = problem.dt();
  std::vector<int> sizes = funnel(size.width);
  if (problem.graph == Graph::wh) std::ranges::reverse(sizes);
  if (problem.graph == Graph::sh) {
    sizes.clear();
    for (int reach = 1; reach <= size.width; reach *= 2) sizes.push_back(size.width);
  }
  for (int layer = 0; layer < std::ssize(sizes); ++layer) {
    for (int i = 0; i < sizes[layer]; ++i) {
      Node node{{}, layer == 0 ? source_length(problem, i) : 4 * size.samples};
      if (layer > 0) node.inputs = inputs_within(problem.graph, sizes, layer, i);
      for (int& input : node.inputs) {
        input += layer_starts[layer - 1];
        node.length = std::max(node.length, nodes[input].length);
      }
      nodes.push_back(std::move(node));
    }
    layer_starts.push_back(static_cast<int>(nodes.size()));
  }
}

Index FlowGraph::arcs() const {
  Index count = 0;
  for (const Node& node : nodes) count += std::ssize(node.inputs);
  return count;
}

Index FlowGraph::longest() const { return std::ranges::max(nodes, {}, &Node::length).length; }

int FlowGraph::owner(int node, int ranks) const {
  const auto next = std::ranges::upper_bound(layer_starts, node);
  return static_cast<int>(Index{node - next[-1]} * ranks / (*next - next[-1]));
}

FlowSchedule::FlowSchedule(const FlowGraph& graph, int rank, int ranks) : layers(graph.layers()) {
  // A slot is free again when the last reader of its array is done.
  std::vector<int> slot_of(graph.nodes.size()), readers(graph.nodes.size()), free;
  const auto take_slot = [&](int node) {
    if (free.empty()) free.push_back(slots++);
    slot_of[node] = free.back();
    free.pop_back();
    return slot_of[node];
  };
  const auto drop_reader = [&](int node) {
    if (--readers[node] == 0) free.push_back(slot_of[node]);
  };
  for (int l = 0; l < graph.layers(); ++l) {
    Layer& layer = layers[l];
    std::set<std::pair<int, int>> needs;  // An array, and a rank that lacks it.
    for (int node = graph.layer_starts[l]; node < graph.layer_starts[l + 1]; ++node) {
      const int owner = graph.owner(node, ranks);
      if (owner == rank) layer.tasks.push_back({node, {}});
      for (const int input : graph.nodes[node].inputs) {
        if (owner == rank) ++readers[input];
        if (graph.owner(input, ranks) != owner) needs.emplace(input, owner);
      }
    }
    for (const auto& [node, to] : needs) {
      const int from = graph.owner(node, ranks);
      if (to == rank) layer.receives.push_back({node, from, take_slot(node)});
      if (from == rank) {
        layer.sends.push_back({node, to, slot_of[node]});
        ++readers[node];
      }
    }
    for (const Transfer& send : layer.sends) drop_reader(send.node);
    // Nodes with the same inputs run one after the other, so that those are freed early.
    std::ranges::sort(layer.tasks, {},
                      [&](const Task& t) { return std::pair(graph.nodes[t.node].inputs, t.node); });
    for (Task& task : layer.tasks) {
      if (l + 1 < graph.layers()) task.slot = take_slot(task.node);
      for (const int input : graph.nodes[task.node].inputs) {
        task.input_slots.push_back(slot_of[input]);
        drop_reader(input);
      }
    }
  }
}

int FlowSchedule::most_messages() const {
  std::size_t most = 0;
  for (const Layer& layer : layers)
    most = std::max(most, layer.sends.size() + layer.receives.size());
  return static_cast<int>(most);
}

}  // namespace recko::nas
