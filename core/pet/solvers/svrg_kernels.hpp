#pragma once

#include <span>

#include "core/device/runtime.hpp"

namespace recko::pet {

/// to = keep * to + factor * from. With a `keep` of 0, `to` need have no value.
void combine_images(Place place, float keep, float factor, std::span<const float> from,
                    std::span<float> to);

/// What one step works on, as plain images. Back projections and the sensitivity have the gain.
struct AscentStep {
  std::span<const float> back;         ///< Of one subset, now.
  std::span<const float> back_before;  ///< Of that subset, at the snapshot.
  std::span<const float> back_total;   ///< Of all subsets, at the snapshot.
  std::span<const float> sensitivity;  ///< 0 outside the support.
  std::span<const float> snapshot;
  std::span<const float> smooth;  ///< The snapshot, smoothed.
  std::span<const float> prior_gradient;
  std::span<const float> prior_curvature;
  double subsets;
  double length;
  double floor;  ///< Added to `smooth`, so that a voxel can leave 0.
  double part;   ///< Of the step, if a subset has too few counts for a whole one.
};

/// x <- x + (likelihood's gradient - prior's) / (s / (length * smooth) + prior's curvature)
void ascend(Place place, const AscentStep& step, std::span<float> image);

}  // namespace recko::pet
