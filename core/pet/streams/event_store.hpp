#pragma once

#include "core/pet/corrections/outside.hpp"
#include "core/pet/sensitivity/pair_sensitivity.hpp"
#include "core/pet/streams/event_kernels.hpp"

namespace recko::pet {

/// One rank's events, in sorted blocks. A group is one subset of one frame.
class EventStore {
 public:
  struct Options {
    Place place = Place::host;
    std::vector<Index> counts;  ///< [group]: the events that will be added.
    bool has_terms = false;
    std::optional<Field> field{};  ///< Events that miss it are left out. By default the model's.

    /// The others stay in pinned memory, from which kernels read them as they run.
    double most_on_device = 1e300;
  };

  /// It applies the model's solid angles, efficiencies and map, but not its tables.
  EventStore(const PairModel& model, const TofKernel* tof, Options options);

  /// From the host's memory. Terms are over all factors that the store does not apply.
  void add(Index group, std::span<const PackedEvent> events, std::span<const float> terms);

  /// Frees what only adding needs.
  void close();

  /// Adds A image to the terms of a group, where `tracer` holds the image.
  void add_to_terms(Index group, EventTracer& tracer);

  struct Block {
    Array<PackedEvent> events;
    Array<float> terms;
  };
  const std::vector<Block>& blocks(Index group) const { return blocks_[group]; }
  const EventSums& sums(Index group) const { return sums_[group]; }
  Index groups() const { return std::ssize(blocks_); }
  Place place() const { return options_.place; }

  /// Its own, or those in another image.
  const EventRays& rays() const { return rays_; }
  EventRays rays_in(const Grid& grid, double fov_radius_mm) const {
    return {rays_.ends, grid, fov_radius_mm, rays_.tof};
  }

  /// What a block of events needs beyond its own memory while it is sorted.
  static double bytes_to_sort(Place place, const Options& options);

 private:
  void finish(Index group);

  Options options_;
  PairWeights weights_;
  EventRays rays_;
  std::unique_ptr<EventTracer> map_;
  std::vector<std::vector<Block>> blocks_;
  std::vector<Index> filled_;  // [group]: of its last block.
  std::vector<EventSums> sums_;
};

}  // namespace recko::pet
