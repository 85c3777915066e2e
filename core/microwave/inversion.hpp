#pragma once

#include <deque>

#include "core/microwave/channel.hpp"

namespace recko::microwave {

/// Contrast source inversion (Zakaria, Gilmore and LoVetri, Inverse Problems 26, 115010, 2010). The
/// frequencies share one contrast, and have equal weights.
class Inversion {
 public:
  /// `solvers` are prepared, one for each of the scene's frequencies, and must outlive it.
  Inversion(const Scene& scene, const Domain& domain, std::deque<LinearSolver>& solvers);

  /// One of these two comes first. `state` is what state() gave.
  void start();
  void restore(std::span<const double> state);

  /// Returns the mean cost afterwards. Fails if that is not finite.
  Cost iterate();

  std::vector<double> state();

  /// For each cell of the domain.
  Numbers contrast() const { return chi_.values.to_host(); }

 private:
  void renew_contrast();
  std::vector<Block*> blocks();

  std::deque<Channel> channels_;
  Contrast chi_;
  Block sums_;
};

}  // namespace recko::microwave
