#pragma once

#include <span>

#include "core/device/array.hpp"
#include "core/pet/scanner/lines.hpp"

namespace recko::bench {

/// parallelproj's Joseph projector, loaded at run time. On a GPU its kernels are called directly,
/// with all data already there.
class Parallelproj {
 public:
  /// Looks for the file that RECKO_PARALLELPROJ names, or for a GPU RECKO_PARALLELPROJ_CUDA. Then
  /// it looks in the conda environment, and then where the system keeps libraries.
  static bool available(Place place);

  /// It holds the image with x or with z fastest.
  Parallelproj(Place place, const Grid& grid, std::span<const float> image, bool z_fastest);

  void set_lines(std::span<const pet::Line> lines);

  /// For those lines, in bins of 1 mm, cut where recko's kernel is.
  void set_times(std::span<const short> tof_mm, double fwhm_mm);

  /// Sums and weights live in its place. These return when the work is done.
  void forward(std::span<float> sums) const { call("fwd", image_.data(), sums.data()); }
  void back(std::span<const float> weights);

  /// Of the last back projection.
  double product_with_image() const;

  int block = 64;  ///< The threads in one, on a GPU.

 private:
  void call(const char* way, const float* image, const float* values) const;

  Place place_;
  std::array<int, 3> axes_;
  Array<float> starts_;
  Array<float> ends_;
  Array<short> bins_;
  Array<float> image_;
  Array<float> back_;
  Array<float> sizes_;  // The origin, the voxel, the kernel's sigma and its offset.
  Array<int> shape_;
  std::vector<float> host_sizes_;
};

}  // namespace recko::bench
