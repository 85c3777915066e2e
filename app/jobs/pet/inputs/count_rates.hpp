#pragma once

// What follows from the rates of singles and prompts: dead time, and randoms.

#include "app/jobs/pet/scan/scan.hpp"

namespace recko::pet {

/// Reads the singles, and brings the pattern of their dead time into the efficiencies.
void read_singles(const Run& run, Scan& scan);

/// [frame]: the part of the pairs that dead time leaves. Empty if the deck gives none.
std::vector<double> live_times(const Run& run, const Scan& scan, const Data& data);

/// Null unless the randoms come from the singles. `has_others` says whether the data bring any.
std::unique_ptr<SinglesRandoms> singles_randoms(const Run& run, const Scan& scan, const Data& data,
                                                bool has_others);

}  // namespace recko::pet
