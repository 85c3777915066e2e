#pragma once

// Data that are listed by pair of crystals. It is plain data, shared with the file formats.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <memory>

#include "core/pet/data/module_pairs.hpp"
#include "core/pet/data/scan_notes.hpp"

namespace recko::pet {

/// An event of several lines runs between two clusters: the crystals at either end of its lines.
using Clusters = std::vector<std::vector<std::uint32_t>>;

/// What each event has. Every list but the first two may be empty.
struct EventValues {
  std::vector<std::uint32_t> first;
  std::vector<std::uint32_t> second;
  std::vector<double> time_s;
  std::vector<std::uint8_t> delayed;
  /// The time of arrival at the first crystal, minus that at the second.
  std::vector<float> tof_ps;
  std::vector<float> counts;
  std::vector<float> factors;        ///< Efficiency times attenuation.
  std::vector<float> randoms_per_s;  ///< For the pair, whatever the time of flight.
  std::vector<float> scatter_per_s;  ///< With time of flight, for its bin, or for each mm.

  /// Calls visit(list) for each.
  template <class Self, class Visit>
  static void for_each_list(Self& events, const Visit& visit) {
    [&](auto&... lists) { (visit(lists), ...); }(
        events.first, events.second, events.time_s, events.delayed, events.tof_ps, events.counts,
        events.factors, events.randoms_per_s, events.scatter_per_s);
  }

  Index size() const { return std::ssize(first); }
  bool is_delayed(Index event) const { return !delayed.empty() && delayed[event] != 0; }
  Index delayed_count() const { return std::ssize(delayed) - std::ranges::count(delayed, 0); }
  double count(Index event) const { return counts.empty() ? 1 : counts[event]; }
};

/// What a file says of all its events. Numbers that it does not give are 0.
struct EventHeader {
  enum class Kind {
    list,          ///< Pairs that are not listed had no counts.
    histogram,     ///< Pairs that are not listed were not measured.
    normalisation  ///< The same, with factors only.
  };

  /// A crystal number of this plus g stands for the mean of the crystals in clusters[g].
  static constexpr std::uint32_t first_cluster = 1U << 31U;

  Kind kind = Kind::list;
  Clusters clusters;

  double start_s = 0;
  double duration_s = 0;
  double time_step_s = 0;  ///< How much later than its time an event may have been.
  double tof_fwhm_ps = 0;
  double tof_bin_ps = 0;
  double tof_window_ps = 0;
  double max_axial_mm = 0;
  double calibration_factor = 0;  ///< As calibration.factor, but without the branching ratio.
  double half_life_s = 0;
  double branching_ratio = 0;
  Index time_tags = 0;
  bool has_efficiency = false;  ///< These two say what the factors hold.
  bool has_attenuation = false;
  bool scatter_is_per_mm = false;  ///< Even where times of flight are in bins.
  bool has_mixed_tof = false;      ///< Whether no one kernel fits all times of flight.
  bool is_normalised = false;      ///< Whether its efficiencies hold the pairs' solid angles.
  bool has_positions = false;      ///< Whether the file says where in the crystals they were.

  std::shared_ptr<const ModulePairs> module_pairs;
  ScanNotes notes;
  LiveLog live;
  SinglesLog singles;
  Physiology physiology;
};

struct Events : EventValues, EventHeader {
  /// [event][crystal][axis], of a file that has them and is read whole: the place within the
  /// crystal, across it and up it from its middle, and into it from its face, in mm. A negative
  /// depth is not known.
  std::vector<float> positions_mm;

  /// Whether each is one count, on one line.
  bool are_single() const { return kind == Kind::list && counts.empty() && clusters.empty(); }
};

/// Calls its argument for each chunk of some events.
using EventLoop = std::function<void(const std::function<void(const Events&)>&)>;

}  // namespace recko::pet
