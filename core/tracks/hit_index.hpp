#pragma once

#include "core/tracks/circle.hpp"

namespace recko::tracks {

/// Of radii that rise.
template <class Real>
RECKO_KERNEL_FUNCTION int nearest_layer(Real radius, const Real* radii, int layers) {
  int layer = 0;
  for (int k = 1; k < layers; ++k) layer += 2 * radius > radii[k - 1] + radii[k] ? 1 : 0;
  return layer;
}

struct PlanePoint {
  double x, y;
};

/// Each layer's hits are chained in this many sectors of phi.
inline constexpr int sector_bits = 8;
inline constexpr int sectors = 1 << sector_bits;

/// The hits of some events, and the index that finds those near a circle.
struct HitIndex {
  int events, layers;
  const float* layer_radii;
  const Index* first_hit;  ///< For each event, and the end. Pointers to hits start at first_hit[0].
  const PlanePoint* points;
  const float* heights;  ///< Their z.
  Angle* angles;
  float* radii;
  PlanePoint* polar;  ///< (r, phi), if the votes are in double precision.
  int* heads;         ///< [event][layer][sector]: the first hit of a chain plus 1, or 0.
  int* next;          ///< The same, for each hit.
  int* depths;        ///< [event][layer]: how far its hits lie from its radius, in micrometres.

  RECKO_KERNEL_FUNCTION int begin(int event) const {
    return static_cast<int>(first_hit[event] - first_hit[0]);
  }

  /// Of hits in the event's layer, in mm.
  RECKO_KERNEL_FUNCTION float depth(int event, int layer) const {
    return 1e-3F * static_cast<float>(depths[Index{event} * layers + layer]);
  }

  RECKO_KERNEL_FUNCTION int event_of(Index hit) const {
    int event = 0;
    for (int end = events; end - event > 1;) {
      const int middle = (event + end) / 2;
      (begin(middle) <= hit ? event : end) = middle;
    }
    return event;
  }

  RECKO_KERNEL_FUNCTION int layer_of(float radius) const {
    return nearest_layer(radius, layer_radii, layers);
  }

  /// Visits the hits within `reach` radians of an angle, and some more, in no fixed order.
  template <class Visit>
  RECKO_KERNEL_FUNCTION void for_hits_near(int event, int layer, Angle centre, float reach,
                                           const Visit& visit) const {
    constexpr unsigned shift = 32 - sector_bits;
    const Angle half = to_angle(reach < 3 ? reach : 3);
    const int* own = heads + (Index{event} * layers + layer) * sectors;
    for (unsigned sector = (centre - half) >> shift;; sector = (sector + 1) % sectors) {
      for (int hit = own[sector] - 1; hit >= 0; hit = next[hit] - 1) visit(hit);
      if (sector == (centre + half) >> shift) return;
    }
  }

  /// The angle about a circle's crossing that holds the hits within `road` of it. A thick layer's
  /// hits lie further round, and inside it the same road is a wider angle.
  RECKO_KERNEL_FUNCTION float reach(const Circle& circle, int layer, const Crossing& middle,
                                    float road) const {
    const float own = depth(circle.event, layer);
    const float inner = middle.r - own > 0.1F * middle.r ? middle.r - own : 0.1F * middle.r;
    return road / (inner * middle.cosine) +
           1.5F * own * std::fabs(0.5F * circle.curvature / middle.cosine);
  }
};

}  // namespace recko::tracks
