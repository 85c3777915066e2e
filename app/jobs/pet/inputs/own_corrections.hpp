#pragma once

// The efficiencies and the dead time that a scanner's own files give.

#include "app/jobs/pet/scan/scan.hpp"

namespace recko::pet {

/// Into the scan's efficiencies, factors, calibration and log of dead time. `events` may be null.
void read_own_corrections(const Run& run, const Events* events, Scan& scan);

/// The fit to the delayed counts that come with a sinogram. Null unless the deck's randoms are
/// those.
std::unique_ptr<SinglesRandoms> delayed_randoms(const Run& run, const Scan& scan);

}  // namespace recko::pet
