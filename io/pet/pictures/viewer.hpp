#pragma once

#include "io/pet/pictures/view.hpp"
#include "io/pictures/html.hpp"

namespace recko::io {

struct Layer {
  std::string name;
  Image image;
};

/// Lets the reader page through the layers, which share a grid. Where scripts run, the viewer takes
/// the place of the picture that was added just before it.
void add_viewer(HtmlPage& page, std::span<const Layer> layers, const Backdrop& backdrop);

/// The text of viewer.js.
std::string_view viewer_script();

}  // namespace recko::io
