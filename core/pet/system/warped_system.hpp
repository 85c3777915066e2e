#pragma once

#include "core/pet/image/image_kernels.hpp"
#include "core/pet/motion/motion.hpp"
#include "core/pet/system/system.hpp"

namespace recko::pet {

/// Images that are warped to the frames of another system, each to one frame or to several. The
/// matrix of a frame is then A W (Qiao and others, Phys. Med. Biol. 51, 3769, 2006).
class WarpedSystem final : public System {
 public:
  /// Each stack of `frames` must be one frame.
  WarpedSystem(std::unique_ptr<System> frames, const Motion& motion);

  /// The plain images that it needs beyond those of the other system.
  static double images_needed(const Motion& motion, Index frames, int subsets);

  void round_trip(int stack, int subset, std::span<const float> image, std::span<float> back,
                  Probe& probe) override;
  void forward(int stack, int subset, std::span<const float> image) override;
  OctetSums log_terms(int stack) const override;
  Index entries_held() const override { return inner_->entries_held(); }
  Index bytes_held() const override { return inner_->bytes_held(); }

 private:
  const Warp& warp(int frame) const { return warps_[frame % warps_.size()]; }
  std::span<const float> warped(int frame, std::span<const float> image) const;
  void add_pulled(int frame, std::span<const float> folded, double factor,
                  std::span<float> to) const;
  void add_sensitivity(int stack);

  std::unique_ptr<System> inner_;
  int in_image_;
  ColumnSpace plain_;
  Folding folding_;
  std::vector<Warp> warps_;
  Array<float> moved_;  // Plain.
  Array<float> image_;  // These two are folded as the frames are.
  Array<float> back_;
};

}  // namespace recko::pet
