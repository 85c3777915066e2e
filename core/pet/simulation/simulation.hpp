#pragma once

#include <span>

#include "core/parallel/communicator.hpp"
#include "core/pet/data/events.hpp"
#include "core/pet/data/measurement.hpp"
#include "core/pet/scanner/pair_lines.hpp"

namespace recko::pet {

/// A x in double precision, straight from the source, with no matrix held.
std::vector<double> project(const Communicator& world, const Projection& projection,
                            std::span<const float> image);

struct SimulationOptions {
  double true_counts = 0;  ///< The expected total in each frame; 0 leaves the image as it is.
  bool noise = true;
  std::uint64_t seed = 1;
  Index frames = 1;
};

/// Fills in the counts of `data`, using its corrections. Returns the factor that the image was
/// multiplied by.
double simulate(const Communicator& world, const Projection& projection,
                std::span<const float> image, const SimulationOptions& options, Measurement& data);

/// A `total` of randoms, spread evenly over the bins that have a line and any efficiency. They are
/// added to the terms of `data`, and returned.
RowValues add_even_randoms(const Projection& projection, double total, Measurement& data);

/// Gives each count of the pairs a random time within its frame, and draws delayed events from
/// `randoms`, the mean in each bin. The events are in the order of time.
Events draw_events(const PairLines& lines, const RowValues& counts, const RowValues& randoms,
                   std::span<const Frame> frames, std::uint64_t seed);

}  // namespace recko::pet
