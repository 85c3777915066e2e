#pragma once

#include <span>
#include <vector>

#include "core/pet/scanner/lines.hpp"

namespace recko::bench {

/// parallelproj's Joseph projector on the CPU, loaded at run time.
class Parallelproj {
 public:
  /// Looks for the file that RECKO_PARALLELPROJ names, then in the conda environment, and then
  /// where the system keeps libraries.
  static bool available();

  /// It holds the image with x or with z fastest.
  Parallelproj(std::span<const pet::Line> lines, const Grid& grid, std::span<const float> image,
               bool z_fastest);

  void forward(std::span<float> sums) const;

  void back(std::span<const float> weights);

  /// Of the last back projection.
  double product_with_image() const;

 private:
  std::vector<float> starts_;
  std::vector<float> ends_;
  std::vector<float> image_;
  std::vector<float> back_;
  std::array<float, 3> origin_{};
  std::array<float, 3> voxel_{};
  std::array<int, 3> shape_{};
};

}  // namespace recko::bench
