#pragma once

#include <vector>

#include "core/base/grid.hpp"
#include "core/device/runtime.hpp"

namespace recko::pet {

/// Line integrals through each slice of an image. The middle bin of a view is on the axis.
struct FbpSlices {
  Index bins;
  double bin_mm;
  std::vector<std::array<double, 2>> directions;  ///< [view]: cos and sin.
  std::vector<float> values;                      ///< [z / 8][view][bin][z % 8]
};

/// `kernel` is the filter's response from 1 - w to w - 1 bins, where w bins cover the image.
std::vector<float> filter_and_back_project(Place place, const FbpSlices& slices,
                                           const std::vector<float>& kernel, const Grid& grid);

}  // namespace recko::pet
