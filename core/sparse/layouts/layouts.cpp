#include "core/sparse/layouts/layouts.hpp"

#include <algorithm>
#include <cmath>

#include "core/sparse/layouts/fused_layout.hpp"
#include "core/sparse/layouts/plain_layout.hpp"
#include "core/sparse/layouts/sliced_layout.hpp"
#include "core/sparse/layouts/tiled_layout.hpp"

namespace recko {

double coded_bytes(const Coding& coding, const Survey::Rates& rates) {
  return 4 * rates.blocks + bytes_of(coding.values) * rates.values;
}

double layout_bytes(LayoutKind kind, const LayoutShape& shape, const Survey::Rates& rates,
                    double rows, double expected) {
  const Coding& coding = shape.coding;
  const double coded = expected * coded_bytes(coding, rates);
  if (kind == LayoutKind::plain) return coded + 12 * rows;
  if (is_for_host(kind)) return coded + rows * (36 + 24 * std::sqrt(shape.mirrors));

  // A segment wastes half a burst on average, and has its share of a slice, and a slot.
  const double blocks = expected * rates.blocks;
  const double place = coding.block == 8 ? 4 : 2 + bytes_of(coding.values);
  const auto side = [&](double segments, int cells) {
    const double steps = steps_in_burst(coding.block);
    const double units = std::clamp<double>(blocks / std::max(segments, 1.0) / (3 * steps), 1,
                                            units_in_warp(coding.block));
    const double each = place * units * steps / 2 + 40 * units / units_in_warp(coding.block) + 8 +
                        4.0 * cells * coding.lanes / shape.subsets;
    return (coding.block == 8 ? coded : blocks * place) + segments * each;
  };
  const double matrix = side(expected * rates.segments, 1) + rows * 4 * (1 + coding.lanes);
  // Bundles have up to a slot for every third block, and room for the sums of one run of them.
  const double bundled = BundleSet::suits(shape, 1.2 * coded / std::max(rows, 1.0))
                             ? std::min(3e8, 11 * blocks) + 3 * blocks
                             : 0;
  if (kind == LayoutKind::sliced_without_transpose) return matrix + bundled;
  const Layout::PieceLimit limit = SlicedLayout::piece_limit_for(shape.mirrors);
  const double pieces = shape.subsets * std::ceil(std::max(coded / limit.bytes,
                                                           rows / static_cast<double>(limit.rows)) /
                                                  shape.subsets);
  const double outputs = static_cast<double>(shape.cells) / coding.block;
  const double cuts = blocks / static_cast<double>(longest_segment(coding));
  return matrix + side(std::min(blocks, pieces * outputs + cuts), coding.block) +
         4 * outputs * shape.subsets;
}

std::unique_ptr<Layout> make_layout(LayoutKind kind, const LayoutShape& shape, Place place) {
  if (kind == LayoutKind::fused) return std::make_unique<FusedLayout>(shape);
  if (kind == LayoutKind::tiled) return std::make_unique<TiledLayout>(shape);
  if (kind == LayoutKind::plain) return std::make_unique<PlainLayout>(shape, place, false);
  return std::make_unique<SlicedLayout>(shape, kind == LayoutKind::sliced);
}

}  // namespace recko
