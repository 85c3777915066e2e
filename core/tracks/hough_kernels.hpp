#pragma once

// The finder's kernels, in the order in which they run. All pointers are into `place`'s memory.
// They vote as in Duda and Hart (Commun. ACM 15, 11, 1972), but for circles through the origin.

#include "core/device/runtime.hpp"
#include "core/tracks/circle.hpp"

namespace recko::tracks {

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
    int layer = 0;
    for (int k = 1; k < layers; ++k)
      layer += 2 * radius > layer_radii[k - 1] + layer_radii[k] ? 1 : 0;
    return layer;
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

/// Rows are bins of kappa over [-max_curvature, max_curvature], and columns bins of phi0.
struct HoughGrid {
  int rows, columns;
  double max_curvature;

  RECKO_KERNEL_FUNCTION double curvature(int row) const {
    return max_curvature * ((2.0 * row + 1) / rows - 1);
  }
  RECKO_KERNEL_FUNCTION Index cells() const { return Index{rows} * columns; }
};

/// Peaks are sought in bytes that stop at this, so that two can be added without a carry.
inline constexpr int most_votes = 63;

struct TrackModel {
  float hit_variance;
  float kink_per_curvature;  ///< The rms kink in a layer is this times |kappa|.
  float max_chi2;            ///< For each degree of freedom.
  int min_hits, max_shared_hits;
  bool uses_z;
  float z_variance;
  float max_curvature, max_z;  ///< Of the helices that are sought.

  /// Fits, and drops the worst hit, until chi2 passes. False if it never does.
  template <class Fit, class WorstLayer>
  RECKO_KERNEL_FUNCTION bool prune(Circle& circle, int* hits, const Fit& fit,
                                   const WorstLayer& worst_layer) const {
    for (; fit(); --circle.hits) {
      const int ndof = (uses_z ? 2 : 1) * (circle.hits - 2);
      if (circle.chi2 <= max_chi2 * static_cast<float>(ndof) + 6) return true;
      if (circle.hits == min_hits) return false;
      hits[worst_layer()] = -1;
    }
    return false;
  }

  RECKO_KERNEL_FUNCTION float kink_variance(const Circle& circle) const {
    const float kink = kink_per_curvature * circle.curvature;
    return kink * kink;
  }
};

enum class Verdict : std::uint8_t { rejected, open, accepted };

struct Candidates {
  int count;
  Circle* circles;
  int* hits;  ///< [candidate][layer]: a hit of the index, or -1.
  Verdict* verdicts;
};

/// `heads` and `depths` must be 0.
void index_hits(Place place, const HitIndex& index, Index hits);

/// Each hit votes once in each row, at the row's centre. Fills `bytes` if it is not null, and
/// otherwise `counts`; both are [event][row][column].
void vote(Place place, const HitIndex& index, const HoughGrid& grid, std::uint8_t* bytes,
          std::uint32_t* counts);

/// A peak is two cells side by side that have `threshold` votes together, and more than the eight
/// pairs around them. Adds the number of peaks to `count`, and stores those that there is room for.
/// `votes` has 16 spare bytes at its end.
void find_peaks(Place place, const HoughGrid& grid, int events, const std::uint8_t* votes,
                int threshold, std::span<Circle> peaks, int* count);

/// Gives each peak its hits and its fit, and rejects it if they are too few or fit badly.
void follow_peaks(Place place, const HitIndex& index, const HoughGrid& grid,
                  const TrackModel& model, const Candidates& candidates);

/// For helices, in place of the last three: two hits in neighbouring layers make a candidate if
/// they point at the axis and at a third. Adds their number to `count`, and stores those that there
/// is room for.
void find_pairs(Place place, const HitIndex& index, Index hits, const TrackModel& model,
                const Candidates& room, int* count);
void follow_pairs(Place place, const HitIndex& index, const TrackModel& model,
                  const Candidates& candidates);

/// Accepts the best of candidates that share too many hits. `claims` has a 0 for each hit.
void merge_candidates(Place place, int layers, const TrackModel& model,
                      const Candidates& candidates, std::uint64_t* claims, int* accepted);

/// Copies the accepted candidates, in any order, with their hits numbered within their events.
void collect_tracks(Place place, const HitIndex& index, const Candidates& candidates,
                    Circle* circles, int* hits, int* count);

}  // namespace recko::tracks
