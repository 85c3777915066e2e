#pragma once

// Images and sinograms in Interfile, as STIR writes it, and images as CASToR does.

#include <numbers>

#include "io/pet/common/contents.hpp"
#include "io/pet/common/interfile_header.hpp"

namespace recko::io {

inline constexpr double interfile_degree = std::numbers::pi / 180;

bool is_sinogram(const InterfileHeader& header);

Grid read_interfile_grid(const InterfileHeader& header);
Image read_interfile_image(const InterfileHeader& header);

/// Lengths that the header leaves out are 0.
pet::Sinogram read_sinogram_geometry(const InterfileHeader& header);
Bins read_interfile_sinogram(const InterfileHeader& header);

/// Each writes the header, and beside it the data, as NAME.v or NAME.s.
void write_interfile_image(Outputs& outputs, const Path& path, const Grid& grid,
                           std::span<const float> values, const std::string& units);
void write_interfile_sinogram(Outputs& outputs, const Path& path, const pet::Sinogram& g,
                              std::span<const float> values);

}  // namespace recko::io
