#pragma once

#include <cstdint>

#include "core/tracks/barrel.hpp"
#include "core/tracks/event.hpp"

namespace recko::tracks {

struct GeneratorOptions {
  bool curved = false;  ///< Circles in the barrel, in place of lines in the VELO.
  Index events = 100;
  Index tracks = 200;  ///< In each event.
  std::uint64_t seed = 1;
  double noise = 0.1;               ///< The share of all hits that no particle made.
  double hit_efficiency = 1;        ///< The chance that a layer of the barrel gives a hit.
  double short_tracks = 0.9;        ///< The share of VELO tracks that have 3 to 5 hits.
  double min_pt = 1, max_pt = 100;  ///< In the barrel, 1 / pT is uniform between these.
  Barrel barrel{};
};

/// Makes events with their truth. Each depends only on the options and its place.
class Generator final : public EventSource {
 public:
  explicit Generator(GeneratorOptions options) : options_(std::move(options)) {}

  Contents contents() const override;
  Index events() const override { return options_.events; }
  double mean_hits() const override;
  void read(Index first, std::span<Event> events) override;

 private:
  GeneratorOptions options_;
};

}  // namespace recko::tracks
