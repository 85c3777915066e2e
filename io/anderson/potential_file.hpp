#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/types.hpp"

namespace recko::io {

/// One potential [z][y][x], or a stack of them [realisation][z][y][x], on a cubic grid.
struct Potentials {
  std::string name;  ///< "file.h5:/dataset"
  Index points;
  Index count;
  std::optional<double> length;  ///< The dataset's attribute of that name.
  std::vector<double> values;

  std::span<const double> at(Index i) const {
    const Index size = points * points * points;
    return std::span(values).subspan(i * size, size);
  }
};

/// Without a dataset in `location`, it takes /potential, or else the file's only one. Fails if no
/// potential is finite throughout.
Potentials read_potentials(const std::string& location);

}  // namespace recko::io
