#pragma once

// Slices of exact blocks with 8 lanes, on a GPU that has the means. There the plain kernels are
// bound by their loads from the image and the weights, and not by the matrix.

#include "core/sparse/layouts/slice.hpp"

namespace recko {

void multiply_in_tiles(std::span<const Slice> slices, std::span<const TileTask> tasks,
                       std::span<const float> image, std::span<float> partial);

void multiply_in_matrix_units(std::span<const Slice> slices, std::span<const float> weights,
                              std::span<float> partial);

}  // namespace recko
