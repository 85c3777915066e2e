#pragma once

#include <optional>
#include <span>

#include "core/pet/data/events.hpp"
#include "core/pet/scanner/crystal_table.hpp"

namespace recko::pet {

/// A counter that is blind for a while after each count, or if it is paralysable, after each
/// arrival (Knoll, Radiation Detection and Measurement, chapter 4).
struct DeadTime {
  double seconds;
  bool is_paralysable;

  /// The part of the arrivals in a frame that it counts, given its mean rate of counts. The
  /// arrivals fall by `decays` times 1/e during the frame. Nothing if it cannot count so fast.
  std::optional<double> live_part(double counts_per_s, double decays) const;
};

/// What dead time leaves of the pairs' efficiency.
struct LiveTime {
  std::vector<double> frames;   ///< The mean over pairs.
  std::vector<float> crystals;  ///< A pattern about 1, which is the mean over the frames' counts.
};

/// [frame][crystal]: the mean rate that each crystal counts, in 1/s.
using Singles = std::vector<std::vector<double>>;

/// The crystals of a module are dead together. `decays` has a value for each frame. Fails if a rate
/// is more than such a counter can reach.
LiveTime live_time_of(const CrystalTable& table, const Singles& singles, const DeadTime& dead,
                      std::span<const double> decays);

/// The mean over a frame, weighted by the decay. A frame that the log misses takes the nearest
/// stretch.
double live_part_of(const LiveLog& log, const Frame& frame, std::optional<double> half_life_s);

/// a with the randoms of a pair in a frame as a_i a_j, for a window of this whole width.
std::vector<double> randoms_from_singles(std::vector<double> rates, double window_s,
                                         double duration_s, double decays);

}  // namespace recko::pet
