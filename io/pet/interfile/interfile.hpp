#pragma once

// Images and sinograms in Interfile, as STIR writes it, and images as CASToR does.

#include <numbers>

#include "io/pet/common/format.hpp"

namespace recko::io {

inline constexpr double interfile_degree = std::numbers::pi / 180;

/// The .v of a .hv, or the .s of a .hs. Fails if a header could not name it.
Path interfile_data_file(const Path& header);

/// Each writes one frame: the header, and beside it the data.
void write_interfile_image(Outputs& outputs, const Location& to, const Image& image);
void write_interfile_sinogram(Outputs& outputs, const Location& to, const Bins& bins);

}  // namespace recko::io
