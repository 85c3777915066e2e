#pragma once

#include "app/jobs/pet/inputs.hpp"
#include "core/pet/simulation.hpp"

namespace recko::pet {

/// What [phantom] and [simulation] describe.
class Simulation {
 public:
  Simulation(io::Deck& deck, const Inputs& inputs);

  Index frames() const { return options_.frames; }
  double bytes(const Inputs& inputs) const;

  /// For a checkpoint. It leaves out the counts, whose last digits can differ between CPUs.
  std::string identity() const { return identity_; }

  /// Fills in the counts, and scales the phantom to match them.
  void run(const Context& context, Inputs& inputs);

  const io::Image& phantom() const { return phantom_; }

 private:
  io::Image phantom_;
  SimulationOptions options_;
  std::string identity_;
};

}  // namespace recko::pet
