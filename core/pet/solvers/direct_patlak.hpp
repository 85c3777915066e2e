#pragma once

#include "core/pet/solvers/plain_images.hpp"
#include "core/pet/solvers/solver.hpp"

namespace recko::pet {

/// Finds Patlak's slope and intercept from the counts of all frames together, by nested EM (Wang
/// and Qi, Phys. Med. Biol. 55, 1505, 2010). For each subset, EM shares each frame's counts out to
/// the voxels, and each voxel's two parameters are fitted to them. The images of those frames are
/// then the model's. Earlier frames take OSEM's update.
class DirectPatlak final : public Solver {
 public:
  /// `basis` is [frame][2] for the last frames: the integral of the input, and the input.
  DirectPatlak(Objective& objective, std::vector<float> basis);

  /// The plain images that it needs beyond those of OSEM.
  static double images_needed(Index frames) { return static_cast<double>(frames) + 8; }

  bool take_pass(Images& images, Probe& probe) override;
  std::vector<float> memory() const override;
  void resume(Index passes, std::span<const float> memory) override;

 private:
  void start_from(Images& images);
  void share_out(const Images& images, std::span<const float> back, Index frame, int subset);
  void store_model(Images& images) const;
  float basis(Index frame, Index parameter) const {
    return basis_[2 * (frame - first_) + parameter];
  }
  std::span<float> plane(const Array<float>& planes, Index number) const;

  Objective& objective_;
  PlainImages plain_;
  std::vector<float> basis_;
  Index first_;
  Array<float> held_basis_;
  Array<float> parameters_;  // These are as in NestedStep.
  Array<float> counts_;
  Array<float> sensitivities_;
  Array<float> image_;
  Array<float> back_;
  bool has_started_ = false;
};

}  // namespace recko::pet
