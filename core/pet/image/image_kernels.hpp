#pragma once

// Operations on images where a solver keeps them. A plain image has x fastest and one frame.

#include <span>

#include "core/device/array.hpp"
#include "core/sparse/rows/column_space.hpp"

namespace recko::pet {

/// Copies the cells that are marked, and zeroes the others. `from` may be `to`.
void keep_cells(Place place, std::span<const std::uint8_t> kept, int lanes,
                std::span<const float> from, std::span<float> to);

/// to = keep * to + factor * from. With a `keep` of 0, `to` need have no value.
void combine_images(Place place, float keep, float factor, std::span<const float> from,
                    std::span<float> to);

/// to = factor * a * b
void multiply_images(Place place, double factor, std::span<const float> a, std::span<const float> b,
                     std::span<float> to);

/// Of values that are not negative.
float largest_of(Place place, std::span<const float> values);

/// Turns [slow][fast] into [fast][slow], as between a plain image and one with z fastest.
void transpose(Place place, Index fast, std::span<const float> from, std::span<float> to);

/// Moves one frame between a plain image and a ColumnSpace, where the images live.
class Folding {
 public:
  Folding(const ColumnSpace& space, Place place);

  void fold(FoldKind kind, std::span<const float> plain, int frame, std::span<float> folded) const;
  void unfold(FoldKind kind, std::span<const float> folded, int frame,
              std::span<float> plain) const;

 private:
  FrameLanes lanes_of(FoldKind kind, int frame) const;

  const ColumnSpace& space_;
  Place place_;
  Array<std::uint32_t> positions_;
  Array<std::uint8_t> fixed_by_;
};

/// Convolves plain images with a Gaussian that is sampled at the voxels, cut at 4 standard
/// deviations and normalised. Beyond the edges there is nothing, so it is its own adjoint.
class Blur {
 public:
  Blur(const Grid& grid, const Point& fwhm_mm, Place place);

  void apply(std::span<float> image) const;

 private:
  Shape shape_;
  Place place_;
  std::array<Array<float>, 3> taps_;
  Array<float> scratch_;
};

}  // namespace recko::pet
