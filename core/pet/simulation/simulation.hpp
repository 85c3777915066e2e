#pragma once

#include <span>

#include "core/pet/data/events.hpp"
#include "core/pet/data/measurement.hpp"
#include "core/pet/scanner/pair_lines.hpp"

namespace recko::pet {

struct SimulationOptions {
  double true_counts = 0;  ///< The expected total in each frame; 0 leaves the image as it is.
  bool noise = true;
  std::uint64_t seed = 1;
  Index frames = 1;
};

/// What an image with this projection is multiplied by, to give the true counts that are asked for.
double image_scale(std::span<const double> sums, const SimulationOptions& options,
                   const Measurement& data);

/// Fills in the counts of `data` from the projection of an image, using its corrections.
void draw_counts(std::span<const double> sums, double scale, const SimulationOptions& options,
                 Measurement& data);

/// A `total` of randoms, spread evenly over the bins that have a line and any efficiency. They are
/// added to the terms of `data`, and returned.
RowValues add_even_randoms(const Projection& projection, double total, Measurement& data);

/// Gives each count of the pairs a random time within its frame, and draws delayed events from
/// `randoms`, the mean in each bin. The events are in the order of time.
Events draw_events(const PairLines& lines, const RowValues& counts, const RowValues& randoms,
                   std::span<const Frame> frames, std::uint64_t seed);

}  // namespace recko::pet
