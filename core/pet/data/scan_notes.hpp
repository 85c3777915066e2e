#pragma once

// What a file says of its scan, beside the counts. It is plain data, shared with the file formats.

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/base/types.hpp"

namespace recko::pet {

/// A stretch of time.
struct Frame {
  double start_s = 0;
  double duration_s = 0;

  double end_s() const { return start_s + duration_s; }
};

/// Samples, in order of time.
struct Signal {
  std::vector<double> time_s;
  std::vector<double> values;

  /// Passes over one that is out of that order.
  void add(double time, double value) {
    if (!time_s.empty() && time <= time_s.back()) return;
    time_s.push_back(time);
    values.push_back(value);
  }
};

/// What a scanner's monitors of the patient have put among the events.
struct Physiology {
  std::vector<double> heart_s;  ///< The times of triggers, in order.
  std::vector<double> breath_s;
  Signal breathing;

  static void add_trigger(std::vector<double>& times, double time) {
    if (times.empty() || time > times.back()) times.push_back(time);
  }

  bool valid() const {
    const auto is_finite = [](double value) { return std::abs(value) < 1e30; };
    const auto rises = [&](const std::vector<double>& times) {
      return std::ranges::all_of(times, is_finite) &&
             std::ranges::adjacent_find(times, std::greater_equal()) == times.end();
    };
    return rises(heart_s) && rises(breath_s) && rises(breathing.time_s) &&
           breathing.values.size() == breathing.time_s.size() &&
           std::ranges::all_of(breathing.values, is_finite);
  }
};

/// The rates of singles that an mMR reports for each of its buckets of two blocks.
struct SinglesLog {
  static constexpr Index buckets = 224;

  std::vector<double> time_s;  ///< [reading]
  std::vector<float> per_s;    ///< [reading][bucket]; 0 where there is none.

  bool valid() const {
    return std::ssize(per_s) == buckets * std::ssize(time_s) &&
           std::ranges::all_of(time_s, [](double s) { return std::abs(s) < 1e12; }) &&
           std::ranges::all_of(per_s, [](float rate) { return rate >= 0 && rate < 1e12F; });
  }
};

/// What dead time left of the counts, as a scanner has recorded it.
struct LiveLog {
  std::vector<double> start_s;  ///< These three are [stretch].
  std::vector<double> duration_s;
  std::vector<double> of_pairs;  ///< The mean over pairs.
  std::vector<float> crystals;   ///< A pattern about 1, which is the mean over the scan; or empty.

  bool valid() const {
    const auto within = [](const auto& values, double least, double most) {
      return std::ranges::all_of(values, [&](double v) { return v >= least && v <= most; });
    };
    return start_s.size() == of_pairs.size() && duration_s.size() == of_pairs.size() &&
           within(start_s, -1e12, 1e12) && within(duration_s, 0, 1e12) &&
           within(of_pairs, 0, 1.01) && within(crystals, 0, 1e8);
  }
};

inline constexpr std::array position_names{"hfs", "hfp", "ffs", "ffp"};

/// For each position, the scanner's axes that point against the patient's right, front and head, as
/// bits.
inline constexpr std::array reversed_axes{7U, 4U, 2U, 1U};

/// SNOMED's codes and words for how a patient lies.
inline constexpr std::array<std::array<const char*, 2>, 5> postures{{{"102540008", "headfirst"},
                                                                     {"102541007", "feet-first"},
                                                                     {"40199007", "supine"},
                                                                     {"1240000", "prone"},
                                                                     {"102538003", "recumbent"}}};

/// Those for one of `position_names`: that the patient lies, on which side, and which end is first.
inline std::array<std::array<const char*, 2>, 3> postures_of(const std::string& position) {
  return {postures[4], postures[position.back() == 's' ? 2 : 3],
          postures[position[0] == 'h' ? 0 : 1]};
}

/// From the start of the first to the end of the last.
inline Frame span_of(std::span<const Frame> frames) {
  return {frames.front().start_s, frames.back().end_s() - frames.front().start_s};
}

/// DICOM's attributes of a patient and a study, by their keywords. They go into DICOM files only.
using Identity = std::map<std::string, std::string>;

/// Numbers that a header does not give are 0, and texts empty.
struct ScanNotes {
  std::string position{};  ///< The patient's: hfs, hfp, ffs or ffp.
  std::string isotope{};   ///< As "F-18".
  std::string tracer{};
  std::string manufacturer{};
  std::string scanner{};
  double half_life_s = 0;  ///< Unless the counts are already corrected for decay.
  double dose_mbq = 0;
  double weight_kg = 0;
  std::optional<double> injection_s{};  ///< On the frames' clock.
  std::optional<double> clock_s{};      ///< When that clock showed 0, in seconds since 1970.
  std::vector<Frame> frames{};          ///< Of counts in bins. A duration may be 0.
  std::array<double, 2> window_kev{};
  double energy_resolution = 0;  ///< At 511 keV.
  /// Whether its window turns scatter on as a deck's does, and a conversion keeps these notes.
  bool stands_for_deck = false;
  bool is_off_its_ct = false;  ///< Whether the scanner's coordinates differ from its CT's.
  bool has_delayed = false;    ///< Whether counts in bins come with delayed ones.
  double ct_kvp = 0;
  SinglesLog singles{};  ///< Of counts in bins.
  Identity identity{};
};

/// Empty unless all have a duration.
inline std::vector<Frame> timed_frames(const ScanNotes& notes) {
  return std::ranges::count(notes.frames, 0.0, &Frame::duration_s) > 0 ? std::vector<Frame>()
                                                                       : notes.frames;
}

}  // namespace recko::pet
