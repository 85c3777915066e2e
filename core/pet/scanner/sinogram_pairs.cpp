#include "core/pet/scanner/sinogram_pairs.hpp"

namespace recko::pet {

bool SinogramPairs::possible(const Sinogram& g) {
  return !g.arc_corrected && g.rings > 0 && g.rings <= 4096 && g.crystals_per_ring > 0 &&
         g.crystals_per_ring % (2 * g.views) == 0;
}

SinogramPairs::SinogramPairs(const Sinogram& g)
    : lines_(g),
      around_(g.crystals_per_ring),
      merged_views_(around_ / (2 * g.views)),
      plane_of_(g.rings * g.rings, {-1, -1}) {
  for (Index segment = 0; segment < std::ssize(g.segments); ++segment) {
    const auto& [low, high, count] = g.segments[segment];
    auto& planes = rings_in_.emplace_back(count);
    for (Index first = 0; first < g.rings; ++first) {
      for (Index second = std::max<Index>(0, first + low);
           second <= std::min(g.rings - 1, first + high); ++second) {
        const Index twice = (first + second - (g.rings - 1)) * (low == high ? 1 : 2) + count - 1;
        if (twice < 0 || twice / 2 >= count) continue;
        plane_of_[first * g.rings + second] = {segment, twice / 2};
        planes[twice / 2].push_back({first, second});
      }
    }
  }
}

SinogramPairs::Place SinogramPairs::find(Index first, Index second) const {
  for (const bool reversed : {false, true}) {
    if (reversed) std::swap(first, second);
    const auto [view, t] = view_and_position(first, second, around_);
    if (view >= around_ / 2) continue;
    const auto [segment, axial] =
        plane_of_[first / around_ * lines_.sinogram().rings + second / around_];
    const Index row = lines_.row({segment, view / merged_views_, axial, t});
    if (row >= 0) return {row, merged_views_ * std::ssize(rings_in_[segment][axial]), reversed};
  }
  return {};
}

}  // namespace recko::pet
