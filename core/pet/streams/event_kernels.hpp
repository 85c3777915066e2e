#pragma once

// What is done once to a block of events, where they are traced.

#include <cmath>

#include "core/pet/corrections/pair_weights.hpp"
#include "core/pet/streams/event_tracer.hpp"

namespace recko::pet {

/// Logarithms are summed as multiples of this, so that their order does not matter.
inline constexpr double logarithm_unit = 0x1p-28;

/// The most events whose logarithms are sure to fit such a sum.
inline constexpr Index most_in_block = Index{1} << 25;

RECKO_KERNEL_FUNCTION Index whole_logarithm(float value) {
  return static_cast<Index>(std::log(value) * static_cast<float>(1 / logarithm_unit));
}

/// Events, and a term for each or for none.
struct EventSpan {
  std::span<PackedEvent> events;
  std::span<float> terms;
};

/// Orders events by the cell of the image that holds their likeliest place, and then by their
/// direction. On the host, the order is the same in every run.
void sort_events(Place place, const EventRays& rays, const EventSpan& from, const EventSpan& to);

/// Sums over events.
struct EventSums {
  double logs = 0;         ///< The part of log(mean) that does not depend on the image.
  double unexplained = 0;  ///< Those whose mean is 0 whatever the image.
  double term_logs = 0;    ///< These two are of the terms that are not 0.
  double terms = 0;

  void add(const EventSums& more) {
    *this = {logs + more.logs, unexplained + more.unexplained, term_logs + more.term_logs,
             terms + more.terms};
  }
};

/// An event's mean is f (A x + term / f), so only that ratio need be kept. This divides the terms
/// by each event's weight and by exp(-integral), and leaves out events that have no weight, or miss
/// the image and have no term. `scatter` adds to that ratio once it is divided by the attenuation.
struct EventExtras {
  std::span<const float> integrals;  ///< These two may be empty.
  std::span<const float> scatter;
  bool attenuates = true;  ///< False if the terms are over the attenuation already.
};
EventSums divide_out_factors(Place place, const EventRays& rays, const PairWeight& weight,
                             const EventExtras& extras, const EventSpan& block);

}  // namespace recko::pet
