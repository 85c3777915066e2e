#pragma once

#include "io/pet/pictures/view.hpp"

namespace recko::io {

/// A PNG of one frame: three slices and a maximum-intensity projection, all to one scale, and the
/// slices again over any anatomy.
std::string draw_picture(const std::string& name, const Image& image, Index frame,
                         const Backdrop& backdrop, const View& view);

}  // namespace recko::io
