#pragma once

#include "core/pet/models/field.hpp"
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
    /// Any beyond these go into memory that a file backs, and pass through a block of their own.
    double most_in_memory = 1e300;
    std::function<std::shared_ptr<void>(Index bytes)> in_file{};
    /// Gives the events of a group what ScatterLookup does, where they are traced. It needs terms.
    std::function<void(Index group, std::span<const PackedEvent>, std::span<float>)> scatter{};
    bool attenuates = true;  ///< If not, the map serves only that.

    std::vector<Pose> undoing{};  ///< As in EventLines.
    /// In place of the model's. Each serves `groups_for_map` groups in turn.
    std::vector<MuMap> maps{};
    Index groups_for_map = 1;
  };

  /// It applies the model's solid angles, efficiencies and map, but not its tables.
  EventStore(const PairModel& model, const TofKernel* tof, Options options);

  /// From the host's memory. Terms are over all factors that the store does not apply.
  void add(Index group, std::span<const PackedEvent> events, std::span<const float> terms);

  /// Frees what only adding needs.
  void close();

  /// Calls visit(EventSpan) for each block of a group, where kernels can reach it. With `changes`,
  /// it may change the terms.
  void for_each_block(Index group, bool changes,
                      const std::function<void(const EventSpan&)>& visit) const;
  Index bytes() const;

  const EventSums& sums(Index group) const { return sums_[group]; }
  Index groups() const { return std::ssize(blocks_); }
  Place place() const { return options_.place; }

  /// Its own, or those in another image.
  const EventRays& rays() const { return rays_; }
  EventRays rays_in(const Grid& grid, double fov_radius_mm) const {
    return {rays_.lines, grid, fov_radius_mm, rays_.tof};
  }

  /// What a block of events needs beyond its own memory while it is sorted.
  static double bytes_to_sort(Place place, const Options& options);

 private:
  struct Block {
    Array<PackedEvent> events;
    Array<float> terms;
    bool is_in_file = false;
  };

  Block new_block(Index size);
  void reach(const Block& block, bool changes,
             const std::function<void(const EventSpan&)>& visit) const;
  void finish(Index group);

  Options options_;
  PairWeights weights_;
  Array<Pose> undoing_;
  EventRays rays_;
  std::vector<std::unique_ptr<EventTracer>> maps_;
  std::vector<std::vector<Block>> blocks_;
  std::vector<Index> filled_;  // [group]: of its last block.
  std::vector<EventSums> sums_;
};

}  // namespace recko::pet
