#pragma once

#include <span>

#include "core/parallel/communicator.hpp"
#include "core/pet/problem.hpp"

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

}  // namespace recko::pet
