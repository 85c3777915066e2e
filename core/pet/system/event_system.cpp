#include "core/pet/system/event_system.hpp"

#include <numeric>

namespace recko::pet {

EventSystem::EventSystem(const Communicator& world, const EventStore& store, const EventRays& rays,
                         const EventTotals& totals, std::vector<float> sensitivity)
    : System(rays.grid, std::ssize(totals.scales), totals.subsets),
      store_(store),
      plain_(matrix_free_space(grid_.shape, {0}, 1)),
      tracer_(make_event_tracer(store.place(), rays)),
      counts_(totals.counts),
      logs_(counts_.size()) {
  space_ = &plain_;
  place_ = store.place();
  take_sensitivity(std::move(sensitivity));
  require_sensitivity();
  std::vector<double> sums(2 * frames());
  for (Index group = 0; group < store.groups(); ++group) {
    sums[group / subsets_ * 2] += store.sums(group).logs;
    sums[group / subsets_ * 2 + 1] += store.sums(group).unexplained;
  }
  world.sum(sums);
  for (Index frame = 0; frame < frames(); ++frame) {
    const auto parts = std::span(counts_).subspan(frame * subsets_, subsets_);
    const double all = std::accumulate(parts.begin(), parts.end(), 0.0);
    const double scale = totals.scales[frame];
    const double unexplained = sums[2 * frame + 1];
    totals_[frame] = {all, unexplained,
                      sums[2 * frame] + totals.logs[frame] + (all - unexplained) * std::log(scale) -
                          totals.backgrounds[frame],
                      scale};
    for (int subset = 0; subset < subsets_; ++subset)
      shares_.emplace_back(SensitivityShare{frame % sensitivity_frames()})
          .shares.fill(all > 0       ? scale * parts[subset] / all
                       : subset == 0 ? scale
                                     : 0);
  }
}

void EventSystem::trace(Index group, std::span<const float> image, bool goes_back) {
  const EventSums& sums = store_.sums(group);
  tracer_->load(image, counts_[group], sums.terms > 0 ? std::exp(sums.term_logs / sums.terms) : 0);
  logs_[group] = 0;
  store_.for_each_block(group, false, [&](const EventSpan& block) {
    logs_[group] += tracer_->round_trip(block.events, block.terms, goes_back);
  });
}

void EventSystem::round_trip(int stack, int subset, std::span<const float> image,
                             std::span<float> back, Probe& probe) {
  trace(Index{stack} * subsets_ + subset, image, true);
  probe.mark_both_products(place_);
  tracer_->take_back(back_gain, back);
}

void EventSystem::forward(int stack, int subset, std::span<const float> image) {
  trace(Index{stack} * subsets_ + subset, image, false);
}

OctetSums EventSystem::log_terms(int stack) const {
  const auto own = std::span(logs_).subspan(Index{stack} * subsets_, subsets_);
  return {std::accumulate(own.begin(), own.end(), 0.0)};
}

}  // namespace recko::pet
