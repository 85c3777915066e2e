#pragma once

// DT's arrays are records of four numbers. Those that travel hold whole numbers.

#include <cstdint>
#include <span>
#include <vector>

#include "core/device/runtime.hpp"

namespace recko::nas {

/// One period of each of the four sequences that sources repeat.
std::vector<double> source_periods();

/// The array of source `node`. `periods` lies in `place`.
void make_source(Place place, std::span<const double> periods, int node, std::span<double> array);

/// A comparator takes in one input b: both arrays are stretched to the length of `merged`, and each
/// inner record becomes w times the nearest of three records of b. An empty `a` stands for zeros.
/// With a `divisor`, each entry ends as floor(entry) div divisor. `work` has a byte for each
/// record.
void merge_input(Place place, std::span<const double> a, std::span<const double> b, double w,
                 int divisor, std::span<std::uint8_t> work, std::span<double> merged);

Index sum_squares(Place place, std::span<const double> array);

}  // namespace recko::nas
