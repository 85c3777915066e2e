#pragma once

#include "core/sparse/csr/panel_matrix.hpp"

namespace recko {

/// The GPU in use has these; the second gives each panel's part of A x.
PanelMatrix::Shape gpu_panel_shape();
void multiply_tiles_on_gpu(const PanelMatrix::Storage& matrix, std::span<const double> x,
                           std::span<double> sums);

/// y = beta y + the sum over panels of sums[panel][row], where beta is 0 or 1.
void add_panels(Place place, std::span<const double> sums, double beta, std::span<double> y);

}  // namespace recko
