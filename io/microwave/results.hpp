#pragma once

#include "core/microwave/findings.hpp"
#include "io/hdf5/hdf5.hpp"

namespace recko::io {

void write_findings(Hdf5File& file, const microwave::Findings& findings);

/// The permittivity and the history; in 3D, the contrast in three planes through its peak too.
void draw_findings(const Path& path, const microwave::Findings& findings);

}  // namespace recko::io
