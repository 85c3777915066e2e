#pragma once

#include "core/pet/scanner/scanners.hpp"

namespace recko::pet {

inline Scanner two_layers() {
  return {{{12, 3, 2, 2, 0}, {15, 3, 2, 2, 0}}, 8, {0.2, 0.2}, {0.5, 0.5}, 2};
}

inline Sinogram timed_sinogram(Index tof_bins) {
  return {
      {{0, 0, 3}, {-1, -1, 2}, {1, 1, 2}}, 8, 7, true, 3, 16, 15, 2, 0, false, 0, tof_bins, 40, 30};
}

}  // namespace recko::pet
