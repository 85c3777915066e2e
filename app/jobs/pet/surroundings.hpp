#pragma once

#include "app/jobs/pet/inputs/inputs.hpp"

namespace recko::pet {

/// Reconstructs all that the scanner sees, and adds the counts of what lies outside the image to
/// the additive terms (Ziegler, Nielsen and Grass, Med. Phys. 35, 1317, 2008). All ranks call it.
void subtract_surroundings(const Run& run, const Inputs& inputs, const Field& whole);

}  // namespace recko::pet
