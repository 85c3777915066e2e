#include "core/device/kokkos.hpp"
#include "core/tracks/finder_kernels.hpp"
#include "core/tracks/helix_follower.hpp"

namespace recko::tracks {
namespace {

/// A thread takes one hit as the inner one of pairs.
struct PairFinder {
  HitIndex index;
  TrackModel model;
  Candidates room;
  int* count;

  /// One more pair of layers than a track may miss, from the outside, where hits are sparse. If
  /// there are not as many, all neighbours are paired.
  KOKKOS_INLINE_FUNCTION bool starts_pairs(int layer) const {
    const int pairs = index.layers - model.min_hits + 1;
    const int outside = index.layers - 1 - layer;
    return 2 * pairs > index.layers ? outside > 0 : outside % 2 == 1 && outside < 2 * pairs;
  }

  /// The helix from the axis through both hits, if it is one of those sought.
  KOKKOS_INLINE_FUNCTION bool join(int inner, int outer, Circle& circle) const {
    const float a = index.radii[inner], b = index.radii[outer];
    const float sine = std::sin(to_radians(index.angles[outer] - index.angles[inner]) / 2);
    const float chord = std::sqrt((b - a) * (b - a) + 4 * a * b * sine * sine);
    circle.curvature = 4 * sine * std::sqrt(1 - sine * sine) / chord;
    const Crossing first(circle.curvature, a), second(circle.curvature, b);
    circle.phi = index.angles[inner] - to_angle(first.half_turn);
    const float gap = second.path() - first.path();
    circle.climb.tan_dip = (index.heights[outer] - index.heights[inner]) / gap;
    circle.climb.z0 = index.heights[inner] - circle.climb.tan_dip * first.path();
    const float z_error = std::sqrt(2 * height_variance(model, circle)) * second.path() / gap;
    return second.reached() && std::fabs(circle.climb.z0) < model.max_z + Road::sigmas * z_error;
  }

  /// Whether a layer has a hit where the pair points, within a rough bound on the errors.
  KOKKOS_INLINE_FUNCTION bool confirms(int layer, const Circle& circle, float a, float b) const {
    const float r = index.layer_radii[layer];
    const float from_a = (r - a) / (b - a), from_b = (r - b) / (b - a);
    const float cosine = Crossing(circle.curvature, r > b ? r : b).cosine;
    const float away = (r - (a + b) / 2) / cosine;
    const float kinks = 2 * away * away * model.kink_variance(circle);
    const float dip = circle.climb.tan_dip;
    const float across = 1 + r * r * (from_a * from_a / (b * b) + from_b * from_b / (a * a));
    const float along = 1 + from_a * from_a + from_b * from_b;
    const Road road{{0, across * model.hit_variance + kinks},
                    {0, along * height_variance(model, circle) + kinks * (1 + dip * dip)}};
    return road.best_hit(index, circle, layer) >= 0;
  }

  KOKKOS_INLINE_FUNCTION void operator()(Index i) const {
    const auto inner = static_cast<int>(i);
    const float a = index.radii[inner];
    const int layer = index.layer_of(a);
    if (!starts_pairs(layer)) return;
    const int event = index.event_of(inner);
    const float farthest = index.layer_radii[layer + 1] + index.depth(event, layer + 1);
    // Scattering makes a track near the limit look more curved than that.
    const float most = 1.1F * model.max_curvature;
    const float reach = Crossing(most, farthest).half_turn - Crossing(most, a).half_turn +
                        2 * Road::sigmas * std::sqrt(model.hit_variance) / a;
    index.for_hits_near(event, layer + 1, index.angles[inner], reach, [&](int outer) {
      Circle circle{};
      circle.event = event;
      if (std::fabs(to_radians(index.angles[outer] - index.angles[inner])) > reach ||
          !join(inner, outer, circle))
        return;
      // The nearest two layers that there are, outside before inside.
      bool confirmed = false;
      for (int step = 0, tried = 0; step < 4 && tried < 2 && !confirmed; ++step) {
        const int third = step % 2 == 0 ? layer + 2 + step / 2 : layer - 1 - step / 2;
        if (third < 0 || third >= index.layers) continue;
        confirmed = confirms(third, circle, a, index.radii[outer]);
        ++tried;
      }
      if (!confirmed) return;
      const Index at = Kokkos::atomic_fetch_add(count, 1);
      if (at < 0 || at >= room.count) return;
      const auto own = [&](int hit) { return static_cast<unsigned>(hit - index.begin(event)); };
      circle.cell = static_cast<int>((own(inner) * 0x9e3779b1U + own(outer)) & 0x7fffffffU);
      room.circles[at] = circle;
      for (int k = 0; k < index.layers; ++k)
        room.hits[at * index.layers + k] = k == layer ? inner : k == layer + 1 ? outer : -1;
    });
  }
};

}  // namespace

void find_pairs(Place place, const HitIndex& index, Index hits, const TrackModel& model,
                const Candidates& room, int* count) {
  parallel_for(place, "tracks::helix::pairs", hits, PairFinder{index, model, room, count});
}

void follow_pairs(Place place, const HitIndex& index, const TrackModel& model,
                  const Candidates& candidates) {
  parallel_for(
      place, "tracks::helix::follow", candidates.count, KOKKOS_LAMBDA(Index i) {
        Circle circle = candidates.circles[i];
        const bool good =
            HelixFollower(index, model, circle, candidates.hits + i * index.layers).follow();
        candidates.circles[i] = circle;
        candidates.verdicts[i] = good ? Verdict::open : Verdict::rejected;
      });
}

}  // namespace recko::tracks
