#pragma once

#include "core/pet/solvers/plain_images.hpp"
#include "core/pet/solvers/solver.hpp"

namespace recko::pet {

/// Maximises the log-likelihood minus a prior by block sequential regularised EM (Ahn and Fessler,
/// IEEE Trans. Med. Imaging 22, 613, 2003). Each subset takes a step along its own gradient, and
/// the steps of pass n are 1 / (1 + relaxation n) long, so that they settle. They are also divided
/// by the prior's curvature, which keeps a strong prior stable.
class Bsrem final : public Solver {
 public:
  Bsrem(Objective& objective, double relaxation);

  /// The plain images that it needs beyond those of OSEM.
  static double images_needed(Index frames) { return static_cast<double>(frames) + 6; }

  bool take_pass(Images& images, Probe& probe) override;
  void resume(Index passes, std::span<const float> /*memory*/) override { next_pass_ += passes; }

 private:
  Objective& objective_;
  double relaxation_;
  PlainImages plain_;
  std::vector<Array<float>> sensitivities_;  // These are [frame].
  std::vector<double> floors_;
  Array<float> image_;
  Array<float> excess_;
  Array<float> gradient_;
  Array<float> curvature_;
  Index next_pass_ = 0;
};

}  // namespace recko::pet
