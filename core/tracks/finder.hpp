#pragma once

#include "core/tracks/barrel.hpp"
#include "core/tracks/event.hpp"
#include "core/tracks/finder_kernels.hpp"
#include "core/tracks/mirror.hpp"

namespace recko::tracks {

struct FinderOptions {
  Barrel barrel{};
  HoughGrid grid{256, 2048, 6e-4};
  Precision precision = Precision::binary32;  ///< Of the votes.
  int threshold = 7;
  int min_hits = 7;
  int max_shared_hits = 3;
  double max_chi2 = 3;
  bool uses_z = true;  ///< Helices from pairs of hits, in place of circles from the accumulator.
  double max_z = 300;
};

struct FoundTrack {
  Circle circle;
  const int* layers;  ///< Its hit in each layer, or -1. Valid until the finder's next find().
};

/// Finds tracks from the z axis in a batch of events: pack(), upload(), find(), download(),
/// then tracks(). What it finds in an event does not depend on the batch, or on the threads.
class Finder {
 public:
  Finder(Place place, const FinderOptions& options);

  void pack(std::span<const Event> events);
  void upload() const;
  void find();
  void download() const;

  /// For each event, by rising phi0.
  std::vector<std::vector<FoundTrack>> tracks() const;

  /// The votes of an uploaded event, [kappa][phi0].
  std::vector<std::uint32_t> accumulator(Index event);

 private:
  /// The tracks of the events that went through the kernels together.
  struct Part {
    Index first_event;
    Mirror<Circle> circles;
    Mirror<int> hits;
  };

  HitIndex make_index(Index first_event, Index events);
  Candidates make_candidates(const HitIndex& index, Index hits);
  int read_counter(int which) const;

  Place place_;
  Memory memory_;
  FinderOptions options_;
  TrackModel model_;
  int layers_;
  Array<float> layer_radii_;
  Mirror<Index> first_hit_;
  Mirror<PlanePoint> points_;
  Mirror<float> heights_;
  std::vector<Part> parts_;

  Array<Angle> angles_;
  Array<float> radii_;
  Array<PlanePoint> polar_;
  Array<int> heads_, next_, candidate_hits_, counters_;
  Array<std::uint8_t> votes_;
  Array<Circle> candidates_;
  Array<Verdict> verdicts_;
  Array<std::uint64_t> claims_;
};

/// The work space of Finder::find(), for events of this size.
double finder_work_bytes(const FinderOptions& options, Place place, double hits);

}  // namespace recko::tracks
