#pragma once

#include "core/tracks/hit_index.hpp"
#include "core/tracks/track_model.hpp"

namespace recko::tracks {

/// Turns one peak into a track. It picks hits from the inside out, twice, and then fits them with
/// no regard to the peak. Each fit knows how scattering correlates the hits.
class Follower {
 public:
  RECKO_KERNEL_FUNCTION Follower(const HitIndex& index, const TrackModel& model, Circle& circle,
                                 int* hits)
      : index_(index), model_(model), circle_(circle), hits_(hits) {}

  /// `blur` is how well the peak gives the track's phi at any radius.
  RECKO_KERNEL_FUNCTION bool follow(float blur) {
    if (!trace(blur) || !trace(0.2F * blur)) return false;
    return model_.prune(
        circle_, hits_, index_.layers, [&] { return refit(); },
        [&](int hit) { return chi2_of(hit); });
  }

 private:
  static constexpr float road_sigmas = 3.5F;

  RECKO_KERNEL_FUNCTION float kink_variance() const { return model_.kink_variance(circle_); }

  /// Of a hit's distance from a circle that was fitted to the whole track. That circle takes up
  /// most of the scattering, and leaves about half of what one kink would do over the radius.
  RECKO_KERNEL_FUNCTION float variance_at(float r) const {
    return model_.hit_variance + 0.25F * r * r * kink_variance();
  }

  /// The layer's nearest hit within `road` of the point `offset` to the left of the circle, or -1.
  RECKO_KERNEL_FUNCTION int nearest(int layer, const Crossing& middle, float road,
                                    float offset) const {
    const float turn_per_mm = 0.5F * circle_.curvature / middle.cosine;
    const Angle phi = circle_.phi + to_angle(Crossing::limited(offset / middle.by_phi()));
    const Angle centre = phi + to_angle(middle.half_turn);
    const float reach = index_.reach(circle_, layer, middle, road);
    int best = -1;
    index_.for_hits_near(circle_.event, layer, centre, reach, [&](int hit) {
      const float dr = index_.radii[hit] - middle.r;
      const float distance = std::fabs(
          std::fabs(dr) < 0.01F * middle.r
              ? (to_radians(index_.angles[hit] - centre) - turn_per_mm * dr) * middle.by_phi()
              : Crossing(circle_.curvature, middle.r + dr).distance(index_.angles[hit], phi));
      if (distance < road || (distance == road && hit < best)) road = distance, best = hit;
    });
    return best;
  }

  /// Takes in each layer the hit nearest to where the circle and the hits before it point.
  RECKO_KERNEL_FUNCTION bool trace(float blur) {
    ScatteredFit fit;
    const float outermost = index_.layer_radii[index_.layers - 1];
    // A peak is a ridge along kappa, and chance votes move its top along that.
    fit.sums.add(1 / (blur * blur), 1, 0.1F * outermost, 0);
    fit.sums.add(1 / (16 * blur * blur), 0, 0.5F * outermost, 0);
    float path = 0;
    circle_.hits = index_.layers;
    for (int layer = 0; layer < index_.layers; ++layer) {
      const Crossing middle(circle_.curvature, index_.layer_radii[layer]);
      fit.advance(middle.path() - path, circle_.curvature, layer == 0 ? 0 : kink_variance());
      path = middle.path();
      const auto expected = fit.expect(middle.by_phi(), middle.by_curvature());
      const float road = road_sigmas * std::sqrt(model_.hit_variance + expected.variance);
      const int hit = middle.reached() ? nearest(layer, middle, road, expected.distance) : -1;
      hits_[layer] = hit;
      if (hit < 0) {
        if (--circle_.hits < model_.min_hits) return false;
        continue;
      }
      const Crossing crossing(circle_.curvature, index_.radii[hit]);
      fit.add(model_.hit_variance, crossing.by_phi(), crossing.by_curvature(),
              crossing.distance(index_.angles[hit], circle_.phi));
    }
    return fit.sums.improve(circle_);
  }

  RECKO_KERNEL_FUNCTION bool refit() {
    ScatteredFit fit;
    float path = 0;
    for (int layer = 0; layer < index_.layers; ++layer) {
      const int hit = hits_[layer];
      const Crossing crossing(circle_.curvature,
                              hit < 0 ? index_.layer_radii[layer] : index_.radii[hit]);
      fit.advance(crossing.path() - path, circle_.curvature, layer == 0 ? 0 : kink_variance());
      path = crossing.path();
      if (hit >= 0) {
        fit.add(model_.hit_variance, crossing.by_phi(), crossing.by_curvature(),
                crossing.distance(index_.angles[hit], circle_.phi));
      }
    }
    return fit.sums.improve(circle_);
  }

  RECKO_KERNEL_FUNCTION float chi2_of(int hit) const {
    const Crossing crossing(circle_.curvature, index_.radii[hit]);
    const float e = crossing.distance(index_.angles[hit], circle_.phi);
    return e * e / variance_at(crossing.r);
  }

  const HitIndex& index_;
  const TrackModel& model_;
  Circle& circle_;
  int* hits_;
};

}  // namespace recko::tracks
