#pragma once

// The finder's kernels, in the order in which they run. All pointers are into `place`'s memory.
// They vote as in Duda and Hart (Commun. ACM 15, 11, 1972), but for circles through the origin.

#include "core/device/runtime.hpp"
#include "core/tracks/hit_index.hpp"
#include "core/tracks/track_model.hpp"

namespace recko::tracks {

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
