#pragma once

#include "io/pet/pictures/view.hpp"

namespace recko::io {

/// Draws three slices and a maximum-intensity projection, all to one scale, and the slices again
/// over any anatomy. What it is given must outlive it.
class Pictures {
 public:
  Pictures(const Image& image, const Backdrop& backdrop)
      : image_(image),
        anatomy_(backdrop.anatomy),
        view_(image, backdrop),
        projection_levels_(backdrop.levels ? *backdrop.levels : levels_of_projections(image)) {}

  /// The bytes of a PNG.
  std::string draw(const std::string& name, Index frame) const;

 private:
  const Image& image_;
  const Image& anatomy_;
  View view_;
  Interval projection_levels_;
};

}  // namespace recko::io
