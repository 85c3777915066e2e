#pragma once

#include "app/jobs/pet/inputs/inputs.hpp"
#include "core/pet/image/phantom.hpp"

namespace recko::pet {

/// What [phantom] describes.
struct Source {
  io::Image image;  ///< On the scan's grid.
  std::optional<Phantom> shape;
  double activity = 1;
  std::string identity;  ///< For a checkpoint.

  /// With whatever of a shape lies beyond that grid, in coarse voxels.
  io::Image whole() const;
};

Source source_from(const Run& run, const Inputs& inputs);

}  // namespace recko::pet
