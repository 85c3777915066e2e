#pragma once

#include <memory>

#include "core/microwave/measurement.hpp"
#include "core/microwave/scene.hpp"

namespace recko::microwave {

/// A square of `nodes` by `nodes`, in a uniform medium without losses. Lengths are in metres.
struct Square {
  Index nodes;
  double step;
  Spot centre;
  double background;  ///< The permittivity.
};

/// Models the antennas as line sources. Where the incident field was measured, each transmitter's
/// data are scaled so that it agrees with the model at the receiver opposite.
std::unique_ptr<Scene> plane_scene(Measurement measurement, const Square& square);

}  // namespace recko::microwave
