#pragma once

#include "core/pet/data/measurement.hpp"
#include "core/pet/scanner/sinogram_lines.hpp"

namespace recko::pet {

struct FbpFilter {
  bool hann = true;
  double cutoff = 1;  ///< As a part of the bins' Nyquist frequency.
};

/// Filtered back projection of one frame, after single-slice rebinning of the corrected counts
/// (Daube-Witherspoon and Muehllehner, J. Nucl. Med. 28, 1987). The
/// result is the image whose line integrals in mm they are. Time-of-flight bins are added up.
std::vector<float> filtered_back_projection(const SinogramLines& lines, const Measurement& data,
                                            Index frame, const Grid& grid, const FbpFilter& filter);

}  // namespace recko::pet
