#pragma once

// Factors and additive terms, written once for bins, for events and for the sensitivity.

#include <memory>

#include "core/pet/corrections/attenuation.hpp"
#include "core/pet/data/event_rows.hpp"

namespace recko::pet {

/// Where a correction is wanted.
struct Site {
  Index row = -1;    ///< Of the measurement; -1 for a pair that it need not have.
  Index bin = 0;     ///< The row of the scanner's lines.
  Index first = -1;  ///< The crystals, if the scanner's bins are pairs.
  Index second = -1;
  double tof_mm = 0;  ///< From the middle of the line towards the second crystal.
  double tof_width_mm = 1;
};

/// A factor, or a term in counts. Many threads ask it at once.
class Correction {
 public:
  virtual ~Correction() = default;

  virtual double at(Index frame, const Site& site) const = 0;

  /// 1 if it is the same in all.
  virtual Index frames() const { return 1; }

  /// Whether it depends on the time of flight. A term that does not is shared among those times.
  virtual bool timed() const { return false; }

  /// Whether it belongs to a row as a whole. Others are summed over the pairs of two clusters.
  virtual bool is_of_row() const { return false; }
};

/// Factors that multiply each other.
class Product final : public Correction {
 public:
  void include(std::shared_ptr<const Correction> factor) { factors_.push_back(std::move(factor)); }
  bool empty() const { return factors_.empty(); }

  double at(Index frame, const Site& site) const override {
    float product = 1;
    for (const auto& factor : factors_) product *= static_cast<float>(factor->at(frame, site));
    return product;
  }

 private:
  std::vector<std::shared_ptr<const Correction>> factors_;
};

/// How the times of flight of a line are divided among rows.
struct TofShare {
  double width_mm = 1;  ///< Of a bin, or 1 for a density.
  double share = 1;     ///< Of a term that spreads evenly over all times.

  /// For events, whose terms spread over a window. A `bin_ps` of 0 means a density.
  static TofShare of_window(double bin_ps, double window_ps) {
    const double width = bin_ps > 0 ? bin_ps * mm_per_ps : 1;
    return {width, width / (window_ps * mm_per_ps)};
  }
};

/// The rows of a measurement, as corrections see them. What it is given must outlive it.
class MeasuredRows {
 public:
  /// Every bin, in every frame. `lines` is null if the geometry is unknown.
  MeasuredRows(const Lines* lines, Index bins, Index tof_bins);

  /// The rows of events, of which each frame has its own.
  MeasuredRows(const PairLines& lines, const EventRows& events, const Clusters& clusters,
               const TofShare& tof);

  void multiply(RowValues& factors, const Correction& factor) const;
  void add(RowValues& terms, const Correction& term) const;

  /// Ranks share the work.
  void attenuate(const Communicator& world, RowValues& factors, const MuMap& map) const;

 private:
  double value(const Correction& correction, Index frame, Index row) const;

  template <class Combine>
  void apply(RowValues& values, const Correction& correction, float neutral,
             const Combine& combine) const;

  const Lines* lines_;
  const PairLines* pairs_;
  Index rows_;
  TofShare tof_;
  const EventRows* events_ = nullptr;
  const Clusters* clusters_ = nullptr;
};

}  // namespace recko::pet
