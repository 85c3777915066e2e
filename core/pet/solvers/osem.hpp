#pragma once

#include <utility>

#include "core/pet/solvers/solver.hpp"

namespace recko::pet {

/// Ordered-subsets expectation maximisation (Hudson and Larkin, IEEE Trans. Med. Imaging 13, 601,
/// 1994); with one subset, MLEM (Shepp and Vardi, IEEE Trans. Med. Imaging 1, 113, 1982). For each
/// subset in turn,
///   x <- x / s * A^T (multiplicative * counts / mean),   s = A^T multiplicative.
/// A frame with few counts goes only part of that way, as in Browne and De Pierro's RAMLA (IEEE
/// Trans. Med. Imaging 15, 687, 1996).
class Osem final : public Solver {
 public:
  /// With `zero_unseen`, a voxel that a subset does not see becomes 0, as in STIR.
  explicit Osem(Objective& objective, bool zero_unseen = false)
      : objective_(objective), zero_unseen_(zero_unseen) {}

  bool take_pass(Images& images, Probe& probe) override {
    for (int subset = 0; subset < objective_.subsets(); ++subset) {
      objective_.back_project_ratios(images, subset, probe,
                                     [&](int stack, std::span<const float> back) {
                                       update_image(objective_.folded(images[stack]), back,
                                                    objective_.sensitivity(stack, subset),
                                                    zero_unseen_ ? 0 : 1, objective_.tally(stack));
                                     });
    }
    return true;
  }

 private:
  Objective& objective_;
  bool zero_unseen_;
};

/// OSEM takes the very first pass, and another solver the rest.
class WarmedUp final : public Solver {
 public:
  WarmedUp(Osem first, std::unique_ptr<Solver> rest)
      : first_(std::move(first)), rest_(std::move(rest)) {}

  bool take_pass(Images& images, Probe& probe) override {
    return std::exchange(is_warm_, true) ? rest_->take_pass(images, probe)
                                         : first_.take_pass(images, probe);
  }
  std::vector<float> memory() const override { return rest_->memory(); }
  void resume(Index passes, std::span<const float> memory) override {
    is_warm_ = passes > 0;
    rest_->resume(std::max<Index>(0, passes - 1), memory);
  }

 private:
  Osem first_;
  std::unique_ptr<Solver> rest_;
  bool is_warm_ = false;
};

}  // namespace recko::pet
