#pragma once

#include <functional>

#include "app/bench/benchmark.hpp"
#include "core/pet/solvers/estimate.hpp"
#include "core/pet/solvers/osem.hpp"
#include "core/pet/system/row_system.hpp"

namespace recko::bench {

/// A matrix in one layout, with counts, ready to iterate as a real run does.
class Trial {
 public:
  /// With `as_peer`, a plain layout also stores its transpose.
  Trial(const pet::Projection& projection, const pet::Measurement& data,
        const pet::SystemOptions& options, bool as_peer = false, const Communicator& world = alone);

  Projector& layout() const { return *system_.parts().front().projector; }
  Index cells() const { return plan_.space().size(); }
  Index entries() const { return system_.entries_held(); }

  /// The images after two iterations from the default start.
  std::vector<float> images();

  double iteration_ms() {
    return median_ms(world_, [&] { estimate_.iterate(osem_, times_); });
  }

  /// The mean of some iterations.
  PhaseTimes phases_of_iteration();

  /// Times an iteration, for each frame, and compares the images with `reference`.
  Result run(const std::string& name, const std::string& versus,
             const std::vector<float>& reference);

 private:
  static inline const Communicator alone;

  const Communicator& world_;
  PhaseTimes times_;
  pet::Plan plan_;
  pet::RowSystem system_;
  pet::Objective objective_{world_, system_, {}};
  pet::Estimate estimate_{objective_, {}};
  pet::Osem osem_{objective_};
};

/// The relative L2 distance of every `step`-th value from a sample in double precision.
double distance(std::span<const float> values, std::span<const double> reference,
                std::size_t step = 1);

}  // namespace recko::bench
