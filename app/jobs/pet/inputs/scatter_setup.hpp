#pragma once

#include "app/jobs/pet/scan/scan.hpp"
#include "core/pet/scatter/scatter_model.hpp"

namespace recko::pet {

/// From [scanner], or else from the header of the counts.
EnergyWindow energy_window_from(const Run& run);

/// Whether the deck asks for recko's own scatter, or leaves it to the default. `events` may be
/// null.
bool wants_scatter(const Run& run, const Scan& scan, const Events* events);

/// `kernel` is null without time of flight.
std::unique_ptr<ScatterModel> scatter_model_from(const Run& run, const Scan& scan,
                                                 const TofKernel* kernel);

/// The scatter of a source that is known, in the units of the scan's matrix.
ScatterTable scatter_of_source(const Run& run, const Scan& scan, const ScatterModel& model,
                               const io::Image& source);

/// Adds a table for each frame to the terms of the rows.
void add_scatter_terms(const ScatterData& from, const CoarseDetectors& detectors, Index frames,
                       const std::function<const ScatterTable&(Index frame)>& table_of,
                       Measurement& to);

}  // namespace recko::pet
