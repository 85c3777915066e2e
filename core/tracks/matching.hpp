#pragma once

#include "core/tracks/finder.hpp"

namespace recko::tracks {

/// How an event's tracks compare with its particles. A track matches the particle that made at
/// least 70% of its hits. One that matches none is a fake, and each further track of a particle is
/// a clone.
struct Matching {
  std::vector<int> particle;  ///< For each track: its place in Event::particles, or -1.
  int findable = 0;           ///< Particles from the axis, within the grid, with enough layers hit.
  int found = 0;              ///< Those of them that a track matches.
  int fakes = 0, clones = 0;
};

Matching match_tracks(const Event& event, std::span<const FoundTrack> tracks,
                      const FinderOptions& options);

}  // namespace recko::tracks
