#pragma once

#include "core/pet/corrections/attenuation.hpp"
#include "core/pet/image/warp.hpp"
#include "core/pet/models/field.hpp"

namespace recko::pet {

/// For each voxel of the image, the part of the pairs that a scanner would see from there that get
/// out of the body.
struct Survival {
  /// From the scanner's sums over all pairs, without the map and with it at a pose. Only the second
  /// is on the host.
  Survival(Place place, const Warp::Grids& grids, const Pose& pose, std::span<const float> bare,
           std::span<const float> attenuated, const MuMap& map);

  Pose undoing;        ///< The inverse of that pose.
  Array<float> parts;  ///< Negative for a voxel that the pose hides, until that is needed.
  Grid map_grid;
  Array<float> mu;  ///< In coarse voxels.
};

/// total += sensitivity * survival, within the field. `survival` may be null.
void add_surviving(Place place, const Field& field, Survival* survival,
                   std::span<const float> sensitivity, std::span<float> total);

}  // namespace recko::pet
