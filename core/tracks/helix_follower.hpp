#pragma once

#include "core/tracks/hit_index.hpp"
#include "core/tracks/track_model.hpp"

namespace recko::tracks {

/// Where a hit lies from a helix: to its left, and above its nearest point.
struct HelixOffset {
  Crossing crossing;
  float left, path, above;

  RECKO_KERNEL_FUNCTION HelixOffset(const HitIndex& index, const Circle& circle, int hit)
      : crossing(circle.curvature, index.radii[hit]),
        left(crossing.distance(index.angles[hit], circle.phi)),
        path(crossing.path() + left * crossing.sine / crossing.cosine),
        above(index.heights[hit] - circle.climb.z0 - circle.climb.tan_dip * path) {}
};

/// Of `above`: an error along the track looks like one in z.
RECKO_KERNEL_FUNCTION float height_variance(const TrackModel& model, const Circle& circle) {
  return model.z_variance + circle.climb.tan_dip * circle.climb.tan_dip * model.hit_variance;
}

/// Where a hit is expected in a layer, as offsets from the helix.
struct Road {
  static constexpr float sigmas = 4;

  ScatteredFit::Expectation left, above;

  /// The hit with the least chi2, or -1.
  RECKO_KERNEL_FUNCTION int best_hit(const HitIndex& index, const Circle& circle, int layer) const {
    const Crossing middle(circle.curvature, index.layer_radii[layer]);
    if (!middle.reached()) return -1;
    const Angle centre = circle.phi + to_angle(Crossing::limited(left.distance / middle.by_phi())) +
                         to_angle(middle.half_turn);
    const float reach = index.reach(circle, layer, middle, sigmas * std::sqrt(left.variance));
    const float z = circle.climb.z0 + circle.climb.tan_dip * middle.path() + above.distance;
    const float slack = 2 * index.depth(circle.event, layer) + middle.r * reach;
    const float height = sigmas * std::sqrt(above.variance) +
                         std::fabs(circle.climb.tan_dip) * slack / middle.cosine;
    float least = sigmas * sigmas;
    int best = -1;
    index.for_hits_near(circle.event, layer, centre, reach, [&](int hit) {
      if (std::fabs(index.heights[hit] - z) > height) return;
      const HelixOffset offset(index, circle, hit);
      const float u = offset.left - left.distance, v = offset.above - above.distance;
      const float chi2 = u * u / left.variance + v * v / above.variance;
      if (chi2 < least || (chi2 == least && hit < best)) least = chi2, best = hit;
    });
    return best;
  }
};

/// Turns a pair of hits into a track. Hits are densest near the axis, so it goes outwards from the
/// pair first, and then starts ever further in, each time with the last fit as its guide.
class HelixFollower {
 public:
  RECKO_KERNEL_FUNCTION HelixFollower(const HitIndex& index, const TrackModel& model,
                                      Circle& circle, int* hits)
      : index_(index), model_(model), circle_(circle), hits_(hits) {}

  RECKO_KERNEL_FUNCTION bool follow() {
    int first = 0;
    while (hits_[first] < 0) ++first;
    for (int at_axis = 0; at_axis < 2; first /= 2) {
      if (!fit() || !trace(first)) return false;
      at_axis += first == 0 ? 1 : 0;
    }
    return model_.prune(
        circle_, hits_, index_.layers, [&] { return fit(); },
        [&](int hit) { return chi2_of(hit); });
  }

 private:
  /// One fit across the track, and one in z.
  struct Walk {
    ScatteredFit across, along;
    float path = 0;
  };

  RECKO_KERNEL_FUNCTION void advance(Walk& walk, int layer, float path) const {
    const float kink = layer == 0 ? 0 : model_.kink_variance(circle_);
    const float dip = circle_.climb.tan_dip;
    walk.across.advance(path - walk.path, circle_.curvature, kink);
    walk.along.advance(path - walk.path, 0, kink * (1 + dip * dip));
    walk.path = path;
  }

  RECKO_KERNEL_FUNCTION void add(Walk& walk, int hit) const {
    const HelixOffset offset(index_, circle_, hit);
    walk.across.add(model_.hit_variance, offset.crossing.by_phi(), offset.crossing.by_curvature(),
                    offset.left);
    walk.along.add(height_variance(model_, circle_), 1, offset.path, offset.above);
  }

  /// It weighs little, since its hits will be counted again.
  RECKO_KERNEL_FUNCTION static NormalEquations as_guide(const NormalEquations& sums) {
    constexpr float weight = 0.25F;
    return {weight * sums.ff, weight * sums.fg, weight * sums.gg};
  }

  RECKO_KERNEL_FUNCTION bool fit() {
    Walk walk;
    for (int layer = 0; layer < index_.layers; ++layer) {
      const int hit = hits_[layer];
      const float r = hit < 0 ? index_.layer_radii[layer] : index_.radii[hit];
      advance(walk, layer, Crossing(circle_.curvature, r).path());
      if (hit >= 0) add(walk, hit);
    }
    guide_across_ = as_guide(walk.across.sums);
    guide_along_ = as_guide(walk.along.sums);
    return walk.across.sums.improve(circle_) && walk.along.sums.improve_climb(circle_);
  }

  /// Picks the hits from a layer on. False if too many layers have none.
  RECKO_KERNEL_FUNCTION bool trace(int first) {
    Walk walk;
    walk.across.sums = guide_across_;
    walk.along.sums = guide_along_;
    circle_.hits = index_.layers;
    for (int layer = 0; layer < index_.layers; ++layer) {
      const Crossing middle(circle_.curvature, index_.layer_radii[layer]);
      advance(walk, layer, middle.path());
      if (layer < first) continue;
      Road road{walk.across.expect(middle.by_phi(), middle.by_curvature()),
                walk.along.expect(1, walk.path)};
      road.left.variance += model_.hit_variance;
      road.above.variance += height_variance(model_, circle_);
      const int hit = hits_[layer] = road.best_hit(index_, circle_, layer);
      if (hit >= 0) add(walk, hit);
      if (hit < 0 && --circle_.hits < model_.min_hits) return false;
    }
    return true;
  }

  /// The fitted helix takes up most of the scattering, and leaves about half of what one kink would
  /// do over the radius.
  RECKO_KERNEL_FUNCTION float chi2_of(int hit) const {
    const HelixOffset offset(index_, circle_, hit);
    const float scattered = 0.25F * offset.path * offset.path * model_.kink_variance(circle_);
    return offset.left * offset.left / (model_.hit_variance + scattered) +
           offset.above * offset.above / (height_variance(model_, circle_) + scattered);
  }

  const HitIndex& index_;
  const TrackModel& model_;
  Circle& circle_;
  int* hits_;
  NormalEquations guide_across_, guide_along_;
};

}  // namespace recko::tracks
