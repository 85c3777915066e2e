#pragma once

#include "core/pet/scatter/scatter_fit.hpp"
#include "io/hdf5/hdf5.hpp"
#include "io/pictures/html.hpp"

namespace recko::pet {

/// What the estimate found. It has no frames if there was none.
struct ScatterResults {
  std::span<const FrameScatter> frames{};
  double profile_mm = 0;  ///< The end of the profiles.

  void write(io::Hdf5File& file) const;
  void add_to(io::HtmlPage& page, std::span<const Index> shown) const;
};

}  // namespace recko::pet
