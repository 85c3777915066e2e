#pragma once

#include "core/tracks/event.hpp"
#include "core/tracks/kalman.hpp"
#include "core/tracks/mirror.hpp"

namespace recko::tracks {

/// Fits the particles of a batch of events: pack(), upload(), fit(), download(), then value().
class Fitter {
 public:
  /// What became of an event's particles.
  struct Tally {
    Index first_track = 0;
    int tracks = 0, too_few_hits = 0, same_z = 0;
  };

  /// Tracks are numbered in the order of their events and particles.
  struct Track {
    int particle;
    int slot;  ///< Its bunch times bunch_tracks, plus its lane.
  };

  /// With `own_errors`, it takes the weights, q and direction that an event gives.
  Fitter(Place place, Precision precision, bool own_errors);

  /// Leaves out particles with under 3 hits or two at one z, and sorts the others into bunches.
  /// `variance` is for the hits of an event that has no weights.
  void pack(std::span<const Event* const> events, double variance);

  void upload() const;
  void fit(const FitOptions<double>& options) const;
  void download() const;

  /// As fit(), on the calling thread alone, from and into host memory.
  void fit_on_one_thread(const FitOptions<double>& options) const;

  const std::vector<Tally>& tallies() const { return tallies_; }
  const std::vector<Track>& tracks() const { return tracks_; }

  double value(Index track, Field field) const {
    const Index slot = tracks_[track].slot;
    const Index rows = result_rows(own_errors_);
    Index row = static_cast<Index>(field);
    if (row >= rows) row -= 3;
    const Index at = (slot / bunch_tracks * rows + row) * bunch_tracks + slot % bunch_tracks;
    return single_ ? reinterpret_cast<const float*>(results_.host())[at]
                   : reinterpret_cast<const double*>(results_.host())[at];
  }

  /// What one fit reads and writes.
  Index bytes() const { return bunches_.bytes() + rows_.bytes() + results_.bytes(); }

 private:
  void make_bunches(std::span<const Event* const> events, std::span<const int> lengths);

  template <class Real>
  void fill(std::span<const Event* const> events, double variance);

  template <class Real>
  void fit_as(const FitOptions<double>& options, bool one_thread) const;

  Place place_;
  bool single_;
  bool own_errors_;
  std::vector<Tally> tallies_;
  std::vector<Track> tracks_;
  std::vector<int> used_lanes_;  // Of each bunch.
  Mirror<Bunch> bunches_;
  Mirror<std::byte> rows_, results_;
};

/// A particle's hits by rising z, in the first elements of `sorted`.
using SortedHits = std::array<int, most_hits_in_track>;
void sort_by_z(const Event& event, const Particle& particle, SortedHits& sorted);

}  // namespace recko::tracks
