#include "core/microwave/inversion.hpp"

#include "core/base/error.hpp"

namespace recko::microwave {

Inversion::Inversion(const Scene& scene, const Domain& domain, std::deque<LinearSolver>& solvers)
    : chi_{{solvers[0].place(), std::ssize(domain.cells), 1, 2}, domain.rows_per_cell},
      sums_(solvers[0].place(), std::ssize(domain.cells), 2, 2) {
  const std::vector<double> frequencies = scene.frequencies_ghz();
  for (Index f = 0; f < std::ssize(frequencies); ++f) {
    channels_.emplace_back(domain, frequencies[f], scene.illumination(f, domain, solvers[f]),
                           solvers[f], solvers[f].place());
  }
}

void Inversion::renew_contrast() {
  sums_.zero();
  for (const Channel& channel : channels_) channel.add_to_contrast(sums_);
  CsiKernels::finish_contrast(sums_, chi_);
  for (Channel& channel : channels_) channel.weigh(chi_);
}

void Inversion::start() {
  for (Channel& channel : channels_) channel.start();
  renew_contrast();
}

Cost Inversion::iterate() {
  const Profiled region("microwave::iterate");
  for (Channel& channel : channels_) channel.improve_sources(chi_);
  renew_contrast();
  Cost mean;
  for (const Channel& channel : channels_) {
    const Cost cost = channel.cost(chi_);
    mean.data += cost.data / static_cast<double>(channels_.size());
    mean.state += cost.state / static_cast<double>(channels_.size());
  }
  if (!std::isfinite(mean.data + mean.state))
    fail(Status::numerical, "the inversion broke down: its cost is not finite");
  return mean;
}

std::vector<Block*> Inversion::blocks() {
  std::vector<Block*> all{&chi_.values};
  for (Channel& channel : channels_) {
    for (Block* block : channel.state()) all.push_back(block);
  }
  return all;
}

std::vector<double> Inversion::state() {
  std::vector<double> state;
  for (const Block* block : blocks()) {
    const Numbers values = block->to_host();
    state.insert(state.end(), values.data.begin(), values.data.end());
  }
  return state;
}

void Inversion::restore(std::span<const double> state) {
  for (Block* block : blocks()) {
    const Index size = 2 * block->rows() * block->width();
    if (std::ssize(state) < size) fail(Status::data, "the checkpoint lacks some fields");
    block->assign(state.first(size));
    state = state.subspan(size);
  }
  for (Channel& channel : channels_) channel.weigh(chi_);
}

}  // namespace recko::microwave
