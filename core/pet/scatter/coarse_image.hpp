#pragma once

#include "core/pet/image/image_kernels.hpp"
#include "core/pet/scatter/scatter_model.hpp"
#include "core/pet/scatter/traced_sample.hpp"

namespace recko::pet {

/// The coarse grids on which scatter's activity is reconstructed, and where the body is in them.
class CoarseField {
 public:
  CoarseField(const ScatterModel& model, const Lines& lines, const MuMap& map);

  /// All that the scanner sees.
  const Grid& grid() const { return grid_; }
  const MuMap& mu() const { return mu_; }
  bool is_body(Index voxel) const {
    return is_body_[below_ * grid_.shape[0] * grid_.shape[1] + voxel] != 0;
  }

  /// With more planes, where the body goes on beyond the scanner's ends.
  const Grid& long_grid() const { return long_grid_; }
  /// There it is taken to have the activity that it has just inside.
  std::vector<float> continued(std::span<const float> activity) const;

 private:
  Grid grid_;
  Grid long_grid_;
  Index below_;
  std::vector<std::uint8_t> is_body_;  // On the long grid.
  MuMap mu_;
};

/// Reconstructs an image from a sample of counts. Its model blurs by about a voxel, which keeps out
/// the noise of a sensitivity that is sampled too. What it is given must outlive it.
class CoarseImage {
 public:
  CoarseImage(const CoarseField& field, const TracedSample& counts, const TracedSample& bins);

  std::vector<float> start() const;

  /// Some updates of OSEM. `scatter` is that of the counts.
  void improve(std::span<const float> scatter, Index updates, std::vector<float>& activity) const;

  /// The attenuated line integrals of the counts, and the sum of the trues over all bins.
  std::vector<float> trues(std::span<const float> activity) const;
  double total_trues(std::span<const float> activity) const;

  /// 1 in and beside the body, and wherever else there is much activity.
  std::vector<float> outline(std::span<const float> activity) const;

 private:
  std::vector<float> blurred(std::span<const float> activity) const;

  const CoarseField& field_;
  const TracedSample& counts_;
  Blur blur_;
  std::vector<float> transmissions_;  // Of the counts.
  std::vector<float> sensitivity_;
};

}  // namespace recko::pet
