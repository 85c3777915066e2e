#pragma once

// The steps of the solvers that work on plain images.

#include <span>

#include "core/device/runtime.hpp"

namespace recko::pet {

/// What one step of SVRG works on, as plain images. Back projections and the sensitivity have the
/// gain.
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

/// The same for BSREM.
struct RelaxedStep {
  std::span<const float> excess;  ///< One subset's back projection, less its sensitivity.
  std::span<const float> sensitivity;
  std::span<const float> prior_gradient;
  std::span<const float> prior_curvature;
  double subsets;
  double length;
  double floor;
};

/// x <- x + length (subsets * excess - prior's gradient) / (s / x + prior's curvature)
void ascend(Place place, const RelaxedStep& step, std::span<float> image);

/// For a model of two parameters, in which frame f is basis[f] . parameters.
struct NestedStep {
  std::span<const float> basis;          ///< [frame][2]
  std::span<const float> counts;         ///< [frame][voxel]: those that EM gives to each voxel.
  std::span<const float> sensitivities;  ///< [2][voxel]: the frames', times the basis and the gain.
  int iterations;
  double part;
};

/// Fits `parameters`, [2][voxel], to those counts by EM.
void fit_nested(Place place, const NestedStep& step, std::span<float> parameters);

}  // namespace recko::pet
