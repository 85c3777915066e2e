#pragma once

#include "core/anderson/findings.hpp"
#include "io/hdf5/hdf5.hpp"

namespace recko::io {

/// With several boxes the curves gain a first axis, and each box's realisations go into a group.
void write_findings(Hdf5File& file, const anderson::Findings& findings);

/// A line for each box and energy bin.
void write_findings_as_csv(const Path& path, const anderson::Findings& findings);

/// The gap ratio, the density of states or the participation, and the potential's diagnostics.
void draw_findings(const Path& path, const anderson::Findings& findings);

}  // namespace recko::io
