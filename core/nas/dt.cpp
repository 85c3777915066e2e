#include "core/nas/dt.hpp"

#include <algorithm>

#include "core/nas/dt_kernels.hpp"

namespace recko::nas {

DataTraffic::DataTraffic(const Problem& problem, const Machine& machine)
    : samples_(problem.dt().samples),
      world_(machine.world),
      place_(machine.place),
      exchange_(world_, place_, machine.gpu_aware_mpi),
      graph_(problem),
      schedule_(graph_, world_.rank(), world_.size()),
      periods_(memory_of(place_), "nas::dt::periods", source_periods()),
      slots_(schedule_.slots),
      spare_(memory_of(place_), "nas::dt::array", graph_.longest()),
      rules_(memory_of(place_), "nas::dt::rules", graph_.longest() / 4) {
  for (Array<double>& slot : slots_) slot = {memory_of(place_), "nas::dt::array", graph_.longest()};
}

std::span<double> DataTraffic::array_of(int node, int slot) const {
  return slots_[slot].span().first(graph_.nodes[node].length);
}

std::vector<Exchange::Message> DataTraffic::messages(
    const std::vector<FlowSchedule::Transfer>& list) const {
  std::vector<Exchange::Message> all(list.size());
  std::ranges::transform(list, all.begin(), [&](const FlowSchedule::Transfer& transfer) {
    return Exchange::Message{transfer.rank,
                             std::as_writable_bytes(array_of(transfer.node, transfer.slot))};
  });
  return all;
}

void DataTraffic::compare(const FlowSchedule::Task& task) {
  const std::vector<int>& inputs = graph_.nodes[task.node].inputs;
  const auto count = static_cast<int>(inputs.size());
  const double w = (task.node + 1.0) / (task.node + 2.0);
  std::span<const double> a;
  for (int i = 0; i < count; ++i) {
    const auto b = array_of(inputs[i], task.input_slots[i]);
    const auto merged = spare_.span().first(std::max({4 * samples_, std::ssize(a), std::ssize(b)}));
    merge_input(place_, a, b, w, i + 1 == count ? count : 0, rules_.span(), merged);
    std::swap(spare_, slots_[task.slot]);
    a = merged;
  }
}

Index DataTraffic::sink(const FlowSchedule::Task& task) const {
  const std::vector<int>& inputs = graph_.nodes[task.node].inputs;
  const Index weight = task.node + 1;
  Index sum = 0;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto b = array_of(inputs[i], task.input_slots[i]);
    sum += weight * sum_squares(place_, b) / std::ssize(b);
  }
  return weight * (sum / std::ssize(inputs));
}

double DataTraffic::iterate(int /*number*/) {
  double checksum = 0;  // A whole number far below 2^53.
  for (const FlowSchedule::Layer& layer : schedule_.layers) {
    exchange_.deliver(messages(layer.sends), messages(layer.receives));
    for (const FlowSchedule::Task& task : layer.tasks) {
      if (task.input_slots.empty()) {
        make_source(place_, periods_.span(), task.node, array_of(task.node, task.slot));
      } else if (task.slot >= 0) {
        compare(task);
      } else {
        checksum += static_cast<double>(sink(task));
      }
    }
  }
  fence(place_);
  world_.sum(std::span(&checksum, 1));
  return checksum;
}

}  // namespace recko::nas
