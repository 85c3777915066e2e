#pragma once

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

}  // namespace recko::pet
