#pragma once

#include "core/pet/corrections/correction.hpp"

namespace recko::pet {

/// A^T (efficiency * attenuation) over all pairs in coincidence, as a plain image, with no matrix
/// held. `projection` must be on `lines`, and `map` may be null. Ranks share the work.
std::vector<float> sensitivity_of_pairs(const Communicator& world, const Projection& projection,
                                        const PairLines& lines, const Correction& efficiency,
                                        const MuMap* map);

/// The host memory that it needs.
double pair_sensitivity_bytes(const Grid& grid);

}  // namespace recko::pet
