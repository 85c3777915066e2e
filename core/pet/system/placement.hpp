#pragma once

#include <limits>

#include "core/pet/system/plan.hpp"

namespace recko::pet {

/// What one rank may use.
struct Resources {
  bool gpu = false;
  double gpu_bytes = std::numeric_limits<double>::infinity();
  double gpu_entries = std::numeric_limits<double>::infinity();
};

/// Where a rank's share of the rows goes: in one part, or in two if it does not fit the GPU.
struct Placement {
  struct Part {
    LayoutKind kind;
    Place place;
    double fraction;  ///< Of the rank's share.
    double bytes;
  };

  std::vector<Part> parts;  ///< The images live with the first.
  double host_bytes = 0;
  double gpu_bytes = 0;
};

Placement place_rows(const Plan& plan, double share, const Resources& resources);

}  // namespace recko::pet
