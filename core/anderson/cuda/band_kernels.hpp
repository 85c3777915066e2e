#pragma once

#include <cuda_runtime_api.h>

namespace recko::anderson {

inline constexpr int gpu_band_width = 32;

/// Does what Band::levels() does, for a copy of a Band of that width whose entries are below 2.
void find_band_levels(cudaStream_t stream, int order, double* band, double* levels);

}  // namespace recko::anderson
