#pragma once

#include "core/device/array.hpp"
#include "core/parallel/communicator.hpp"

namespace recko::pet {

/// Sums an image over the ranks, in portions. On a GPU, each travels while the later ones are still
/// being projected, or copied.
class ImageSum {
 public:
  /// Every rank cuts an image of this size alike.
  static int portions_for(int ranks, Index size) { return ranks > 1 && size >= 1 << 18 ? 4 : 1; }

  ImageSum(const Communicator& world, Place place, Index size, bool gpu_aware_mpi);

  /// The work that has been queued completes the image up to `end`.
  void note_ready(std::span<float> image, Index end);

  /// All of the image must have been noted.
  void finish(std::span<float> image);

 private:
  Index start_of(Index portion) const;

  const Communicator& world_;
  Place place_;
  Index size_;
  Array<float> staged_;
  std::vector<Milestone> milestones_;  // [portion]
  Index noted_ = 0;
};

}  // namespace recko::pet
