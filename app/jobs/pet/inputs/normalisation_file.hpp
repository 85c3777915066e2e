#pragma once

// The result of pet-normalise.

#include "app/jobs/pet/scan/scan.hpp"
#include "core/pet/normalisation/normalisation_fit.hpp"

namespace recko::pet {

/// `factor` is the calibration's, if the source's activity is known.
void write_normalisation(const Scan& scan, const Normalisation& fitted,
                         std::optional<double> factor, io::Hdf5File& file);

/// Brings what the deck's holds beside the efficiencies into the scan, whose model must be its own.
void read_normalisation(const Run& run, Scan& scan);

}  // namespace recko::pet
