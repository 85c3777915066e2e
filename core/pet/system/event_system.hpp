#pragma once

#include "core/pet/streams/event_store.hpp"
#include "core/pet/system/system.hpp"

namespace recko::pet {

/// What is known of the events of all ranks, beside what their stores hold.
struct EventTotals {
  int subsets = 1;
  std::vector<double> counts;       ///< [frame * subsets + subset]
  std::vector<double> scales;       ///< These are [frame].
  std::vector<double> logs;         ///< Of the factors that the stores did not apply.
  std::vector<double> backgrounds;  ///< The terms of all pairs.
};

/// Events that are traced whenever they are used. Each frame is a stack.
class EventSystem final : public System {
 public:
  /// The store must outlive it. A subset has the share of `sensitivity` that it has of the counts.
  EventSystem(const Communicator& world, const EventStore& store, const EventRays& rays,
              const EventTotals& totals, std::vector<float> sensitivity);

  void round_trip(int stack, int subset, std::span<const float> image, std::span<float> back,
                  Probe& probe) override;
  void forward(int stack, int subset, std::span<const float> image) override;
  OctetSums log_terms(int stack) const override;
  Index bytes_held() const override { return store_.bytes(); }

 private:
  void trace(Index group, std::span<const float> image, bool goes_back);

  const EventStore& store_;
  ColumnSpace plain_;
  std::unique_ptr<EventTracer> tracer_;
  std::vector<double> counts_;  // These are [group].
  std::vector<double> logs_;
};

}  // namespace recko::pet
