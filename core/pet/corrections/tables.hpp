#pragma once

// Corrections that are looked up in what was measured or estimated elsewhere.

#include "core/pet/corrections/correction.hpp"
#include "core/pet/scanner/sinogram_pairs.hpp"

namespace recko::pet {

/// A value for each row of the measurement.
class RowTable final : public Correction {
 public:
  explicit RowTable(RowValues values) : values_(std::move(values)) {}

  double at(Index frame, const Site& site) const override { return values_.at(frame, site.row, 0); }
  Index frames() const override { return values_.frames; }
  bool timed() const override { return true; }
  bool is_of_row() const override { return true; }

 private:
  RowValues values_;
};

/// A value for each of the scanner's lines, whatever the time of flight.
class LineTable final : public Correction {
 public:
  explicit LineTable(RowValues values)
      : values_(std::move(values)), lines_(std::ssize(values_.values) / values_.frames) {}

  double at(Index frame, const Site& site) const override {
    return values_.values[frame * lines_ + (site.bin < lines_ ? site.bin : site.bin % lines_)];
  }
  Index frames() const override { return values_.frames; }

 private:
  RowValues values_;
  Index lines_;
};

/// A sinogram in which pairs of crystals look up their bin. A bin shares its value among its pairs.
class SinogramTable final : public Correction {
 public:
  /// Every real crystal must have a ring and a number of the sinogram's.
  SinogramTable(RowValues values, const Sinogram& sinogram, const CrystalTable& table);

  double at(Index frame, const Site& site) const override;
  Index frames() const override { return values_.frames; }
  bool timed() const override { return bins_.lines().sinogram().tof_bins > 1; }

 private:
  RowValues values_;
  SinogramPairs bins_;
  std::vector<Index> in_sinogram_;  // [crystal]
};

/// A normalisation that is listed by pair, as CASToR's is. Pairs that it does not list have 0.
class ListedFactors final : public Correction {
 public:
  ListedFactors(const Events& normalisation, const PairLines& lines);

  double at(Index frame, const Site& site) const override;
  const std::vector<float>& values() const { return values_; }

 private:
  std::vector<Index> bins_;  // In order.
  std::vector<float> values_;
};

/// The product of two crystals' efficiencies. A sinogram's bin takes the mean over its pairs.
class PairEfficiencies final : public Correction {
 public:
  explicit PairEfficiencies(std::vector<float> crystals, const Sinogram* sinogram = nullptr);

  double at(Index frame, const Site& site) const override;

 private:
  std::vector<float> crystals_;
  std::optional<SinogramPairs> bins_;
};

class ConstantFactor final : public Correction {
 public:
  explicit ConstantFactor(double value) : value_(value) {}
  double at(Index /*frame*/, const Site& /*site*/) const override { return value_; }

 private:
  double value_;
};

/// The counts that events' own rates give in their frames. What it is given must outlive it.
class EventRates final : public Correction {
 public:
  /// What a rate is for: the whole line, the event's bin of time of flight, or a mm.
  enum class Extent { line, bin, mm };

  EventRates(std::span<const float> per_s, Extent extent, const EventRows& rows,
             std::span<const Frame> frames)
      : per_s_(per_s), extent_(extent), rows_(rows), frames_(frames) {}

  double at(Index frame, const Site& site) const override {
    return (extent_ == Extent::mm ? site.tof_width_mm : 1) * frames_[frame].duration_s *
           per_s_[rows_.events[site.row]];
  }
  Index frames() const override { return std::ssize(frames_); }
  bool timed() const override { return extent_ != Extent::line; }
  bool is_of_row() const override { return true; }

 private:
  std::span<const float> per_s_;
  Extent extent_;
  const EventRows& rows_;
  std::span<const Frame> frames_;
};

/// Brings in the events' own factors, if `own` has any. With `own_has_efficiency` they replace the
/// factors that are there, unless those are 0. A pair that is not in coincidence gets 0.
void apply_own_factors(const PairLines& lines, const EventRows& rows, std::span<const float> own,
                       bool own_has_efficiency, std::span<float> factors);

}  // namespace recko::pet
