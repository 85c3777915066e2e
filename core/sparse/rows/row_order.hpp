#pragma once

#include "core/sparse/rows/coded_rows.hpp"

namespace recko {

/// Estimates where a row starts and ends in the image, from a few of its entries.
RowEnds find_ends(const Shape& image, std::span<const std::uint32_t> columns);

/// An order in which rows with nearby ends are next to each other.
std::vector<std::uint32_t> by_nearness(const std::vector<RowEnds>& ends);

/// Puts rows in that order. Neighbours touch much the same voxels, which then stay
/// in a core's own cache from one row to the next.
CodedRows in_near_order(const CodedRows& coded);

}  // namespace recko
