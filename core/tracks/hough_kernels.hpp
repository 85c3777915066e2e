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
  Angle* angles;
  float* radii;
  PlanePoint* polar;  ///< (r, phi), if the votes are in double precision.
  int* heads;         ///< [event][layer][sector]: the first hit of a chain plus 1, or 0.
  int* next;          ///< The same, for each hit.
  int* depths;        ///< [event][layer]: how far its hits lie from its radius, in micrometres.

  RECKO_KERNEL_FUNCTION int begin(int event) const {
    return static_cast<int>(first_hit[event] - first_hit[0]);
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

/// Accepts the best of candidates that share too many hits. `claims` has a 0 for each hit.
void merge_candidates(Place place, int layers, const TrackModel& model,
                      const Candidates& candidates, std::uint64_t* claims, int* accepted);

/// Copies the accepted candidates, in any order, with their hits numbered within their events.
void collect_tracks(Place place, const HitIndex& index, const Candidates& candidates,
                    Circle* circles, int* hits, int* count);

}  // namespace recko::tracks
