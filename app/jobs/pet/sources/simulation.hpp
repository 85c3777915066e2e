#pragma once

#include "app/jobs/pet/sources/source.hpp"
#include "core/pet/simulation/simulation.hpp"

namespace recko::pet {

/// What [phantom] and [simulation] describe.
class Simulation {
 public:
  Simulation(const Run& run, const Inputs& inputs);

  Index frames() const { return options_.frames; }
  double bytes(const Inputs& inputs) const;

  /// For a checkpoint. It leaves out the counts, whose last digits can differ between CPUs.
  std::string identity() const { return identity_; }

  /// Fills in the counts, and scales the phantom to match them.
  void draw(const Run& run, Inputs& inputs);
  /// The same, given the projection of the phantom.
  void draw(const Run& run, Inputs& inputs, std::span<const double> sums);

  /// The counts as events, once they are filled in. The scanner's bins must be pairs of crystals.
  Events events(const Inputs& inputs) const;

  const io::Image& phantom() const { return source_.image; }

 private:
  void add_scatter(const Run& run, Inputs& inputs, double scale) const;

  double randoms_;
  RowValues even_randoms_;
  Source source_;
  SimulationOptions options_;
  std::string identity_;
};

}  // namespace recko::pet
