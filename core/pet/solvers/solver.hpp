#pragma once

#include "core/pet/system/objective.hpp"

namespace recko::pet {

/// An iterative algorithm for one objective.
class Solver {
 public:
  virtual ~Solver() = default;

  /// One pass over all the data, in which every subset is projected and tallied once. Returns
  /// whether the images took a step for every subset.
  virtual bool take_pass(Images& images, Probe& probe) = 0;

  /// What the next pass depends on, besides the images and the number of passes so far.
  virtual std::vector<float> memory() const { return {}; }
  virtual void resume(Index /*passes*/, std::span<const float> /*memory*/) {}
};

}  // namespace recko::pet
