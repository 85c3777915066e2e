#pragma once

#include "core/pet/solvers/plain_images.hpp"
#include "core/pet/solvers/solver.hpp"

namespace recko::pet {

/// Maximises the log-likelihood minus a prior by preconditioned stochastic variance-reduced
/// gradient ascent. Its passes come in rounds. The first of a round back-projects every subset at
/// one image, the snapshot. The others take a step for each subset, in shuffled order, with the
/// gradient
///   subsets * (the subset's now - the subset's at the snapshot) + the whole at the snapshot.
/// It follows the solver of Ehrhardt, Schramm and Kereta (arXiv:2506.04976, 2025), with step
/// lengths of its own.
class Svrg final : public Solver {
 public:
  explicit Svrg(Objective& objective);

  /// The plain images that it needs beyond those of OSEM.
  static double images_needed(Index frames, int subsets) {
    return static_cast<double>(frames) * (subsets + 5) + 10;
  }

  bool take_pass(Images& images, Probe& probe) override;
  std::vector<float> memory() const override { return objective_.unfolded(snapshots_); }
  void resume(Index passes, std::span<const float> memory) override;

 private:
  /// Plain images.
  struct FrameState {
    std::vector<Array<float>> backs;  // [subset]
    Array<float> back_total;
    Array<float> sensitivity;
    Array<float> snapshot;
    Array<float> smooth;
    double floor = 0;
  };

  void project_snapshot(Probe& probe);
  void step(Images& images, Index number, int subset, std::span<const float> back, double length);

  Objective& objective_;
  PlainImages plain_;
  Blur smoothing_;
  Images snapshots_;
  std::vector<FrameState> frames_;
  Array<float> image_;
  Array<float> back_;
  Array<float> gradient_;
  Array<float> curvature_;
  Index next_pass_ = 0;
};

}  // namespace recko::pet
