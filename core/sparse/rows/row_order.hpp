#pragma once

#include "core/sparse/rows/coded_rows.hpp"

namespace recko {

/// Estimates where a row starts and ends in the image, from a few of its entries.
RowEnds find_ends(const Shape& image, std::span<const std::uint32_t> columns);

/// Puts rows with nearby ends next to each other. They touch much the same voxels, which then stay
/// in a core's own cache from one row to the next.
CodedRows in_bundles(const CodedRows& coded);

}  // namespace recko
