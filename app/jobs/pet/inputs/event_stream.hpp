#pragma once

#include "app/jobs/pet/inputs/event_corrections.hpp"
#include "app/jobs/pet/scan/event_file.hpp"
#include "core/pet/system/event_system.hpp"

namespace recko::pet {

/// The prompts of each frame, and the delayed events' fans, from a reading that ranks share.
struct EventTally {
  std::vector<std::vector<Index>> before;  ///< [chunk][frame], and the totals at the end.
  std::optional<DelayedFans> fans;
};
EventTally tally_of(const Run& run, const EventFile& file, const PairLines& lines, const Cuts& cuts,
                    bool with_fans);

/// About `size` of the `prompts` of each frame, evenly in their order.
Events sample_of_frames(const EventFile& file, const Cuts& cuts, std::span<const double> prompts,
                        Index size);

/// Takes a file's events, chunk by chunk, to where they are traced.
class EventStream {
 public:
  struct Parts {
    const Scan& scan;
    const EventFile& file;
    const EventCorrections& corrections;
    Cuts cuts;
    std::vector<std::vector<Index>> before;  ///< As in EventTally.
    int subsets;
    std::optional<TofKernel> kernel;
    std::optional<Field> surroundings;
    const Motion* motion;  ///< Or null.
  };

  /// What it is given must outlive it.
  explicit EventStream(Parts parts);

  /// This rank's.
  Index own_events() const;
  double bytes_for_event() const { return options_.has_terms ? 16 : 12; }
  double bytes_to_sort(Place place) const { return EventStore::bytes_to_sort(place, options_); }

  /// For the chunk that is being read, the one before it, and that one packed.
  double bytes_to_load() const;

  /// How many events may be on the GPU, and there or in the host's memory.
  struct Room {
    double on_device = 0;
    double in_memory = 0;
  };
  /// The counts of each frame's scatter, and what EventStore::Options takes, but by frame.
  struct Scatter {
    std::vector<double> counts;
    std::function<void(Index frame, std::span<const PackedEvent>, std::span<float>)> look_up;
  };
  void load(const Run& run, std::span<const double> scales, const Room& room,
            const Scatter& scatter);

  /// These are for after load().
  EventStore& store() const { return *store_; }
  EventTotals& totals() { return totals_; }

 private:
  void add_chunk(const Events& chunk, Index number);

  Parts parts_;
  const PairLines& lines_;
  EventStore::Options options_;
  EventTotals totals_;
  std::optional<io::ScratchFile> scratch_;
  std::unique_ptr<EventStore> store_;
  Array<PackedEvent> packed_;
  Array<float> terms_;
};

}  // namespace recko::pet
