#pragma once

// The normalisation of a Siemens mMR. It is plain data, shared with the file formats.

#include <optional>
#include <vector>

namespace recko::pet {

/// A pair's efficiency is the product of the first three and its crystals', over the axial one.
struct MmrComponents {
  std::vector<float> geometric;     ///< [sum of the rings][tangential position]
  std::vector<float> interference;  ///< [tangential position][view modulo 9]
  std::vector<float> crystals;      ///< [ring][crystal]
  std::vector<float> axial;         ///< [plane of span 11]
  /// [ring]: a block that counts r singles a second is alive for 1 + linear r + square r^2.
  std::vector<float> linear_loss;
  std::vector<float> square_loss;
  std::optional<double> calibration;  ///< As calibration.factor, without the branching ratio.
};

}  // namespace recko::pet
