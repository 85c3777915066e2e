#pragma once

#include "core/pet/image/prior.hpp"
#include "core/pet/solvers/osem.hpp"

namespace recko::pet {

/// Maximises the log-likelihood minus a prior by preconditioned stochastic variance-reduced
/// gradient ascent. Its passes come in rounds. The first of a round back-projects every subset at
/// one image, the snapshot. The others take a step for each subset, in shuffled order, with the
/// gradient
///   subsets * (the subset's now - the subset's at the snapshot) + the whole at the snapshot.
class Svrg final : public Osem {
 public:
  /// With `warm_up`, the very first pass is OSEM's. `kappa` may be empty.
  Svrg(const Communicator& world, const System& system, Options options, const Prior& prior,
       std::span<const float> kappa, bool warm_up);

  /// The plain images that it needs beyond those of OSEM.
  static double images_needed(Index frames, int subsets) {
    return static_cast<double>(frames) * (subsets + 5) + 9;
  }

  const Prior& prior() const { return prior_; }

  std::vector<float> memory() const override { return unfolded(snapshots_); }
  void resume(Index passes, std::span<const float> memory) override;

 private:
  /// Plain images.
  struct Frame {
    std::vector<Array<float>> backs;  // [subset]
    Array<float> back_total;
    Array<float> sensitivity;
    Array<float> snapshot;
    Array<float> smooth;
    double floor = 0;
  };

  bool take_pass(Probe& probe) override;
  void project_snapshot(Probe& probe);
  void tally(const Likelihood::Images& images, int pass, int subset);
  void step(Index number, int subset, std::span<const float> back, double length);
  Array<float> plain_image() const;

  /// Calls visit(frame, its place in the pass).
  template <class Visit>
  void for_each_frame(int pass, const Visit& visit) const;

  Prior prior_;
  Array<float> kappa_;
  Folding folding_;
  Blur smoothing_;
  Likelihood::Images snapshots_;
  std::vector<Frame> frames_;
  Array<float> image_;
  Array<float> back_;
  Array<float> gradient_;
  Array<float> curvature_;
  Index next_pass_;  // -1 for the warm-up.
};

}  // namespace recko::pet
