#pragma once

#include "core/pet/corrections/calibration.hpp"
#include "core/pet/photons/tracker.hpp"
#include "core/pet/scanner/pair_lines.hpp"

namespace recko::pet {

/// Turns tracked pairs into the events of a scan. The decays of all frames are numbered in turn.
class PhotonScan {
 public:
  struct Options {
    std::vector<Frame> frames;
    Calibration calibration;          ///< For its decay.
    std::vector<float> efficiencies;  ///< Empty for 1.
    double tof_fwhm_ps = 0;           ///< 0 for no time of flight.
    double tof_window_ps = 0;
    double randoms = 0;  ///< In each frame.
    std::uint64_t seed = 1;
  };

  /// An event: its time, its crystals, its time of flight, and the scatters of its photons. Those
  /// are -1 for a random, and -2 for a delayed event.
  using Record = std::array<double, 5>;

  /// Both must outlive it.
  PhotonScan(const PairLines& lines, const PhotonTracker& tracker, Options options);

  /// The unscattered events for each decay, from a trial.
  double trues_for_decay() const;
  /// Sets the positrons of each frame from those of a second at the reference time.
  void set_rate(double positrons_per_s);
  Index decays() const { return firsts_.back(); }

  std::vector<Record> track(Index first, Index count) const;

  /// Adds the randoms, puts all in the order of time, and gives their scatters too.
  Events finish(std::vector<Record> records, std::vector<std::int32_t>& scatters) const;

 private:
  bool keeps(Index a, Index b, Random& random) const;
  double time_of(Index decay) const;

  const PairLines& lines_;
  const PhotonTracker& tracker_;
  Options options_;
  double best_pair_ =
      1;  // An efficiency that no pair exceeds. So many times the decays are tracked.
  std::vector<Index> firsts_{0};  // [frame], and the total at the end.
};

}  // namespace recko::pet
