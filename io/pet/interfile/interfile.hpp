#pragma once

// Images and sinograms in Interfile, as STIR writes it, and images as CASToR does.

#include <numbers>

#include "io/pet/common/format.hpp"

namespace recko::io {

inline constexpr double interfile_degree = std::numbers::pi / 180;

/// What a key of the scanner has in the header, or else for the scanner that it names; or NaN.
double scanner_value(const InterfileHeader& header, const std::string& key);

/// STIR's keys for a scanner of blocks, around it and along it.
inline constexpr const char* interfile_shape =
    "Scanner geometry (BlocksOnCylindrical/Cylindrical/Generic)";
inline constexpr const char* interfile_bucket =
    "Number of blocks per bucket in transaxial direction";
inline constexpr std::array<std::array<const char*, 3>, 2> interfile_blocks{
    {{"Number of crystals per block in transaxial direction",
      "Distance between crystals in transaxial direction (cm)",
      "Distance between blocks in transaxial direction (cm)"},
     {"Number of crystals per block in axial direction",
      "Distance between crystals in axial direction (cm)",
      "Distance between blocks in axial direction (cm)"}}};

/// The .v of a .hv, or the .s of a .hs. Fails if a header could not name it.
Path interfile_data_file(const Path& header);

/// Each writes one frame: the header, and beside it the data.
void write_interfile_image(Outputs& outputs, const Location& to, const Image& image);
void write_interfile_sinogram(Outputs& outputs, const Location& to, const Bins& bins);

}  // namespace recko::io
