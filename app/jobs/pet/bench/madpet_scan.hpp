#pragma once

#include <memory>

#include "core/pet/data/measurement.hpp"
#include "core/pet/scanner/scanners.hpp"

namespace recko::bench {

/// A cylinder in MADPET-II, with counts in every row. The small size keeps the front layer of four
/// rings, and the three mirrors.
struct MadpetScan {
  explicit MadpetScan(bool full_size);

  pet::Projection projection(bool mirrors) const { return {*matrix, &lines, grid, mirrors}; }

  const char* name;
  Grid grid;
  pet::PairLines lines;
  std::unique_ptr<RowSource> matrix;
  pet::Measurement data;
};

}  // namespace recko::bench
