#pragma once

#include "core/microwave/measurement.hpp"
#include "io/hdf5/hdf5.hpp"

namespace recko::io {

enum class FresnelSetup { of_2001, of_2005 };

/// Whether the file is a table whose first row could be the Institut Fresnel's.
bool is_fresnel_table(const Path& path);

/// Without a set-up, the receivers' numbers decide.
microwave::Measurement read_fresnel(const Path& path, std::optional<FresnelSetup> setup);

/// /transmitters_mm, /receivers_mm and /frequencies_ghz, with /scattered or /total and /incident,
/// in the file's root or in the location's group.
microwave::Measurement read_hdf5_measurement(const Location& location);
void write_hdf5_measurement(Hdf5File& file, const microwave::Measurement& measurement);

}  // namespace recko::io
